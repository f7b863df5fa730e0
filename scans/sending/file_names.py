"""The names of the files for the bank. Two different files never share one.

The names of a batch's files all begin alike, as in "batch-3-scan". That beginning is the batch's
*family*, and the bank uses it to tie changed lines to their report.
"""

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from scans.models import Batch, ForgottenFile, Report, Sending

CHANGES_ENDING = "-amendment-changes.csv"
# A browser adds " (1)" to a name that it has saved before.
_SAVED_NAME = re.compile(
    r"(?P<stem>batch-\d[\w-]*-v\d{1,9}(-\d+)*)(?P<ending>-amendment-changes)?"
    r"( ?\(\d+\))?\.(txt|csv)"
)


class _EarlierFile(NamedTuple):
    name: str
    sha256: str
    is_at_bank: bool


def family_of(name: str) -> str:
    """Return the part of a file's name that comes before its version.

    >>> family_of("batch-3-scan-v2.txt")
    'batch-3-scan'

    Only the last "-v" and number is the version. Here the scan itself was named "scan-v1":

    >>> family_of("batch-3-scan-v1-v2-amendment-changes.csv")
    'batch-3-scan-v1'
    """
    return re.sub(r"(.*)-v\d+.*", r"\1", name)


def version_in(name: str) -> int:
    return int(re.findall(r"-v(\d+)", name)[-1])


def name_as_sent(saved_as: str) -> str | None:
    """Return the name that the desk gave this file, or None if it is no file for the bank.

    >>> name_as_sent("Batch-3-scan-v1 (2).TXT"), name_as_sent("batch-3-scan-v1-copy.txt")
    ('batch-3-scan-v1.txt', None)
    """
    found = _SAVED_NAME.fullmatch(saved_as.strip().lower())
    if found is None:
        return None
    ending = CHANGES_ENDING if found["ending"] else ".txt"
    return found["stem"] + ending


def family_at_bank(batch: Batch) -> str:
    """Return the family of the batch's last file, or "" if it has never sent one."""
    names = Sending.objects.filter(report__batch=batch).values_list("file", flat=True)
    return family_of(names.order_by("pk").last() or "")


def free_name(report: Report, ending: str, sha256: str) -> str:
    """Return a name for a new file.

    An earlier file's name is used again only if that file had the very same bytes, and never
    reached the bank.
    """
    earlier = _earlier_files(report.batch)

    def is_free(name: str) -> bool:
        namesakes = [file for file in earlier if file.name == name]
        return not any(file.is_at_bank or file.sha256 != sha256 for file in namesakes)

    names = (stem + ending for stem in _stems(report))
    return next(name for name in names if is_free(name))


def _earlier_files(batch: Batch) -> list[_EarlierFile]:
    """Return the batch's files, including those that a restore made the desk forget."""
    earlier = [
        _EarlierFile(sending.file, sending.sha256, is_at_bank=not sending.was_not_received)
        for sending in Sending.objects.filter(report__batch=batch)
    ]
    forgotten = ForgottenFile.objects.filter(fingerprint=batch.fingerprint)
    for name, sha256, was_received in forgotten.values_list("file", "sha256", "was_received"):
        earlier.append(_EarlierFile(name, sha256, is_at_bank=was_received))
    return earlier


def _stems(report: Report) -> Iterator[str]:
    """Yield the names to try, without their ending: the plain one, then with "-2", and so on."""
    family = family_at_bank(report.batch) or _free_family(report)
    stem = f"{family}-v{report.version}"
    # If the desk knows of a file only on somebody's word, the bank may have seen names that the
    # desk does not know. A time in the new name makes it differ from all such names.
    unproven = ForgottenFile.objects.filter(batch=report.batch, sha256="").order_by("pk").last()
    if unproven:
        milliseconds = unproven.at.microsecond // 1000
        stem += f"-{unproven.at:%H%M%S}-{milliseconds:03}"
    yield stem
    for suffix in count(2):
        yield f"{stem}-{suffix}"


def _free_family(report: Report) -> str:
    """Return a family that no forgotten file of another scan has.

    A restored desk reuses batch ids, so the bank may hold other cheques under this batch's id.
    """
    batch = report.batch
    family = family_of(report.stem)
    others = ForgottenFile.objects.exclude(fingerprint=batch.fingerprint)
    if others.waiting().filter(file="", scan_name=batch.name).exists():
        # A forgotten file whose name is unknown may have had this very family.
        family += "-new"
    while others.filter(file__startswith=f"{family}-v").exists():
        family += "-new"
    return family
