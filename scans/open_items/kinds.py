"""Each kind of open item: its words, who may settle it, and where its button leads.

An *open item* is one thing that waits for a person. Its *subject* is the row that it is about.
"""

from collections.abc import Callable

from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext_lazy

from scans.common.wording.setting_up import SETTING_UP
from scans.models import Right
from scans.open_items.items import Item, Kind

Link = Callable[[Item], str]


def _page(route: str, fragment: str | None = None) -> Link:
    return lambda item: reverse(route, fragment=fragment)


def _page_of_its_batch(route: str) -> Link:
    return lambda item: reverse(route, args=[_batch_id(item)])


def _page_narrowed_to_its_batch(route: str) -> Link:
    return lambda item: reverse(route, query={"batch": _batch_id(item)})


def _batch_id(item: Item) -> int:
    assert item.batch
    return item.batch.pk


def _page_of_its_subject(item: Item) -> str:
    return str(item.subject.get_absolute_url())


def _page_of_its_day(item: Item) -> str:
    return reverse("today", query={"to": str(item.since)})


RESTORE = Kind(
    "restore",
    Right.MANAGE,
    heading=_("A restore"),
    sentence=_("This desk was restored from a backup, and sends and erases nothing for now."),
    button=_("Say what the bank holds"),
    link=_page("restored"),
)
# A batch is kept back only by a restore. `CANNOT_BE_SENT` is for other causes.
KEPT_BACK = Kind(
    "kept_back",
    Right.MANAGE,
    heading=_("Kept back since a restore"),
    sentence=_("It is kept back until the desk knows which lines the bank holds."),
    button=_("Say what the bank holds"),
    link=_page("restored"),
)
FOLDER_GONE = Kind(
    "folder_gone",
    Right.MANAGE,
    heading=_("The export folder"),
    sentence=_("The export waits for the share at {name}."),
    button=_("Look into it"),
    link=_page("sent"),
)
NOT_RECEIVED = Kind(
    "not_received",
    Right.APPROVE,
    heading=_("Files not received"),
    sentence=_("The bank is said not to have received {name}."),
    button=_("Confirm or deny it"),
    link=_page_of_its_batch("batch"),
)
ALERT = Kind(
    "alert",
    Right.REVIEW,
    heading=_("Alerts"),
    sentence=_("An alert needs attention."),
    button=_("Deal with it"),
    link=_page("alerts"),
)
SCANS_DISAGREE = Kind(
    "scans_disagree",
    Right.REVIEW,
    heading=_("Scans that disagree"),
    sentence=ngettext_lazy(
        "{count:,} scan disagrees with another, and needs the paper.",
        "{count:,} scans disagree with others, and need the paper.",
        "count",
    ),
    button=_("Key the paper"),
    link=_page_narrowed_to_its_batch("unresolved"),
)
# An approved report cannot be sent yet, and no other open item says why.
CANNOT_BE_SENT = Kind(
    "held_back",
    Right.APPROVE,
    heading=_("Reports that are held back"),
    sentence=_("Its report is held back."),
    button=_("Look into it"),
    link=_page_of_its_batch("batch"),
)
# To hand a file on is to take it to the bank, whose system does not collect that file.
TO_HAND_ON = Kind(
    "to_hand_on",
    Right.REVIEW,
    heading=_("Files to hand on"),
    sentence=_("{name} has to be handed on, unless the bank has it."),
)
TO_SEND = Kind(
    "to_send",
    Right.REVIEW,
    heading=_("Reports to send"),
    sentence=_("It is approved, and not yet sent."),
)
TO_APPROVE = Kind(
    "to_approve",
    Right.APPROVE,
    heading=_("Batches to approve"),
    sentence=_("It awaits approval."),
    button=_("Check and approve"),
    link=_page_of_its_batch("approve"),
)
NO_APPROVER = Kind(
    "no_approver",
    Right.MANAGE,
    heading=_("Batches that nobody may approve"),
    sentence=_("Four eyes: nobody is left who may approve this batch."),
    button=_("Look into it"),
    link=_page_of_its_batch("batch"),
)
REPEATS = Kind(
    "repeats",
    Right.REVIEW,
    heading=_("Repeats to compare"),
    sentence=_("Some of its cheques seem to have been scanned twice."),
    button=_("Compare them"),
    link=_page_of_its_subject,
)
TO_KEY = Kind(
    "to_key",
    Right.REVIEW,
    heading=_("Bundles to key"),
    sentence=ngettext_lazy(
        "{count:,} cheque needs the paper.", "{count:,} cheques need the paper.", "count"
    ),
    button=_("Key the paper"),
    link=_page_narrowed_to_its_batch("review"),
)
TO_ACCEPT = Kind(
    "to_accept",
    Right.REVIEW,
    heading=_("Sure cheques to accept"),
    sentence=ngettext_lazy(
        "{count:,} cheque is sure, and needs no paper.",
        "{count:,} cheques are sure, and need no paper.",
        "count",
    ),
)
TO_COUNT = Kind(
    "to_count",
    Right.REVIEW,
    heading=_("Bundles to count"),
    sentence=_("Its bundle has to be counted."),
    button=_("Count it"),
    link=_page_narrowed_to_its_batch("review"),
)
REJECTED = Kind(
    "rejected",
    Right.REVIEW,
    heading=_("Rejected by the bank"),
    sentence=ngettext_lazy(
        "{count:,} cheque was rejected by the bank.",
        "{count:,} cheques were rejected by the bank.",
        "count",
    ),
    button=_("Correct or return"),
    link=_page_narrowed_to_its_batch("unresolved"),
)
DIFFERS_AT_BANK = Kind(
    "differs_at_bank",
    Right.REVIEW,
    heading=_("To key again after a restore"),
    sentence=ngettext_lazy(
        "{count:,} cheque must be keyed again after a restore.",
        "{count:,} cheques must be keyed again after a restore.",
        "count",
    ),
    button=_("Key the paper"),
    link=_page_narrowed_to_its_batch("unresolved"),
)
SHORTFALL = Kind(
    "shortfall",
    Right.REVIEW,
    heading=_("Bundles that are short"),
    sentence=ngettext_lazy(
        "{count:,} cheque was counted and never scanned.",
        "{count:,} cheques were counted and never scanned.",
        "count",
    ),
    button=_("Account for it"),
    link=_page_of_its_batch("count"),
)
UNRESOLVED = Kind(
    "unresolved",
    Right.REVIEW,
    heading=_("Unresolved cheques"),
    sentence=ngettext_lazy(
        "{count:,} unresolved cheque still has no number.",
        "{count:,} unresolved cheques still have no number.",
        "count",
    ),
    button=_("Look into it"),
    link=_page_narrowed_to_its_batch("unresolved"),
)
TO_EXPORT = Kind(
    "to_export",
    None,  # No right settles this item, because the next export does.
    heading=_("Reports to export"),
    sentence=_("It is approved, and not yet sent."),
)
MISSING_BRANCH = Kind(
    "missing_branch",
    Right.APPROVE,
    heading=_("Missing branches"),
    sentence=_("{name} has sent no file."),
)
DAY_TO_CLOSE = Kind(
    "day_to_close",
    Right.APPROVE,
    heading=_("Days to close"),
    sentence=_("Nobody has closed {name}."),
    button=_("Check and close it"),
    link=_page_of_its_day,
)
PERSON_WAITING = Kind(
    "person_waiting",
    Right.MANAGE,
    heading=_("People who are waiting"),
    sentence=_("{name} is waiting to be let in."),
    button=_("Look into it"),
    link=_page_of_its_subject,
)


def _to_set_up(key: str, button: object, link: Link) -> Kind:
    return Kind(
        key,
        Right.MANAGE,
        heading=_("Set up the desk"),
        sentence=SETTING_UP[key],
        button=button,
        link=link,
    )


NO_COLLEAGUES = _to_set_up("no_colleagues", _("Add someone"), _page("add_person"))
NO_BRANCHES = _to_set_up("no_branches", _("Add the scanners"), _page("scanner_list"))
NO_CUT_OFF = _to_set_up("no_cut_off", _("Set the working day"), _page("working_day"))
NO_ROUTE = _to_set_up("no_route", _("Choose a way"), _page("rules", fragment="id_route_0"))
NO_REGISTER = _to_set_up("no_register", _("Load the register"), _page("register"))

TO_SET_UP = (NO_COLLEAGUES, NO_BRANCHES, NO_CUT_OFF, NO_ROUTE, NO_REGISTER)
# These kinds concern only administrators, and are not part of any day's work.
OF_ADMINISTRATORS = (PERSON_WAITING, *TO_SET_UP)
# First come the kinds that could get a cheque posted twice or not at all. Then come the kinds whose
# batches are closest to being sent.
BY_URGENCY = (
    RESTORE,
    KEPT_BACK,
    FOLDER_GONE,
    NOT_RECEIVED,
    ALERT,
    SCANS_DISAGREE,
    CANNOT_BE_SENT,
    TO_HAND_ON,
    TO_SEND,
    TO_APPROVE,
    NO_APPROVER,
    REPEATS,
    TO_KEY,
    TO_ACCEPT,
    TO_COUNT,
    REJECTED,
    DIFFERS_AT_BANK,
    SHORTFALL,
    UNRESOLVED,
    TO_EXPORT,
    MISSING_BRANCH,
    DAY_TO_CLOSE,
    *OF_ADMINISTRATORS,
)
BY_KEY = {kind.key: kind for kind in BY_URGENCY}
