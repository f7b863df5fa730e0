"""A sentence for each thing that a new desk lacks, for the open items and the audit trail."""

from django.utils.translation import gettext_lazy as _

SETTING_UP = {
    "no_colleagues": _("Nobody else has an account yet."),
    "no_branches": _("No branch is expected to send a file."),
    "no_cut_off": _("The working day has no cut-off."),
    "no_route": _("Nobody has chosen how reports reach the bank."),
    "no_register": _("The bank's account register is not loaded."),
}
