from django.apps import AppConfig
from django.contrib.auth import signals
from django.utils.translation import gettext_lazy as _


class ScansConfig(AppConfig):
    name = "scans"
    verbose_name = _("Repair desk")

    def ready(self) -> None:
        from scans.workflow import staff

        # Django's own sign-in view does the work, so its signals are the place to audit it.
        signals.user_logged_in.connect(staff.record_sign_in)
        signals.user_logged_out.connect(staff.record_sign_out)
        signals.user_login_failed.connect(staff.record_failed_sign_in)
