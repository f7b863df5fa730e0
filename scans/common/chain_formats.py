"""What a link of the chain hashes, by the link's format.

Seals are kept on paper for years, so a format never changes. To cover more columns, add a format.
"""

from collections.abc import Mapping
from typing import NamedTuple


class Kind(NamedTuple):
    """The columns that one kind of link covers. Spaces separate their names."""

    model: str
    # Erasing never changes these columns. The first column is always the batch's id.
    lasting: str
    # Erasing may empty or change these columns.
    erasable: str
    # Parts are rows of other models that are sealed with this row, and that erasing deletes.
    # `parts` maps each such model to its columns. The first column names the row that a part
    # belongs to, and the first two columns together identify the part.
    parts: Mapping[str, str] = {}


_FORMAT_1 = {
    "batch": Kind(
        model="Batch",
        lasting=(
            "id name uploader__username uploaded_at first_day entry_count duplicate_of four_eyes"
        ),
        erasable="sha256 fingerprint duplicate_reason erased_at",
    ),
    "event": Kind(
        model="Event",
        lasting="batch at actor__username action report subject__username",
        erasable="entry entry__position data comment detail",
        parts={
            "Decision": (
                "event entry id entry__batch entry__position version outcome number basis "
                "keyed probability unlisted note person__username at twin"
            ),
            "Cancellation": "event decision",
        },
    ),
    "report": Kind(
        model="Report",
        lasting=(
            "batch version approver__username approved_at four_eyes amends batch__counted "
            "batch__approved_scanner_name"
        ),
        erasable="sha256 content count_explanation amendment_reason",
    ),
    "sending": Kind(
        model="Sending",
        lasting="report__batch report baseline file route person__username at folder",
        erasable="sha256",
    ),
    # A sending's *receipt* says whether the bank is thought to have received the file. A receipt
    # can change after it is sealed. Each change gets a link, and only the last link has to match
    # the row.
    "receipt": Kind(
        model="Sending",
        lasting="report__batch",
        erasable="receipt why_not_received said_not_received_by confirmed_by",
    ),
}
# Format 2 also covers a sending's lines, and who vouched for them. A person *vouches* for the lines
# if a restore lost the record of the sending, and nothing proves what the file held.
_FORMAT_2 = _FORMAT_1 | {
    "sending": Kind(
        model="Sending",
        lasting=(
            "report__batch report baseline file route person__username at folder "
            "vouched_by__username"
        ),
        erasable="sha256",
        parts={"SentLine": "sending position before after"},
    ),
}
FORMATS = {1: _FORMAT_1, 2: _FORMAT_2}
PRESENT_FORMAT = max(FORMATS)
