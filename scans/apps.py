"""The configuration of bankocr's one Django app."""

from django.apps import AppConfig
from django.contrib.auth import signals
from django.utils.translation import gettext_lazy as _


class ScansConfig(AppConfig):
    name = "scans"
    verbose_name = _("Repair desk")

    def ready(self) -> None:
        from scans.staff import sign_in

        # Django itself signs people out and checks passwords, so its signals feed the trail.
        signals.user_logged_out.connect(sign_in.record_sign_out)
        signals.user_login_failed.connect(sign_in.record_wrong_password)
