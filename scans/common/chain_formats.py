"""What a link of the chain hashes, by the link's format.

Seals are kept on paper for years, so a format never changes. To cover more, add another.
"""

from collections.abc import Mapping
from typing import NamedTuple


class Kind(NamedTuple):
    model: str
    lasting: str  # The columns that erasing leaves. The first is the batch.
    erasable: str
    # By model: the columns of rows that are sealed with it, and that erasing deletes.
    # The first column names the row that they belong to, and with it the second is unique.
    parts: Mapping[str, str] = {}


_FIRST = {
    "batch": Kind(
        "Batch",
        "id name uploader__username uploaded_at first_day entry_count duplicate_of four_eyes",
        "sha256 fingerprint duplicate_reason erased_at",
    ),
    "event": Kind(
        "Event",
        "batch at actor__username action report subject__username",
        "entry entry__position data comment detail",
        {
            "Decision": "event entry id entry__batch entry__position version outcome number basis "
            "keyed probability unlisted note person__username at twin",
            "Cancellation": "event decision",
        },
    ),
    "report": Kind(
        "Report",
        "batch version approver__username approved_at four_eyes amends batch__counted "
        "batch__approved_scanner_name",
        "sha256 content count_explanation amendment_reason",
    ),
    "sending": Kind(
        "Sending", "report__batch report baseline file route person__username at folder", "sha256"
    ),
    # The one kind that changes. Each change gets a link, and only the last has to fit.
    "receipt": Kind(
        "Sending", "report__batch", "receipt why_not_received said_not_received_by confirmed_by"
    ),
}
_SECOND = _FIRST | {
    "sending": Kind(
        "Sending",
        "report__batch report baseline file route person__username at folder vouched_by__username",
        "sha256",
        {"SentLine": "sending position before after"},
    ),
}
FORMATS = {1: _FIRST, 2: _SECOND}
PRESENT_FORMAT = max(FORMATS)
