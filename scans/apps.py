from django.apps import AppConfig
from django.contrib.auth import signals
from django.utils.translation import gettext_lazy as _


class ScansConfig(AppConfig):
    name = "scans"
    verbose_name = _("Repair desk")

    def ready(self) -> None:
        from scans.staff import sign_in

        # Django does this work, so its signals are the place to audit it.
        signals.user_logged_out.connect(sign_in.record_sign_out)
        signals.user_login_failed.connect(sign_in.record_wrong_password)
