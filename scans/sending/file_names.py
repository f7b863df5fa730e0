"""The names of the files for the bank. Two different files never share one.

The names of a batch's files all begin alike, with its *family*. By that, the bank ties changed
lines to their report.
"""

import re
from collections.abc import Iterator
from itertools import count

from scans.models import Batch, ForgottenFile, Report, Sending

CHANGES_ENDING = "-amendment-changes.csv"
# A browser adds " (1)" to a name that it has saved before.
_NAME = re.compile(
    r"(?P<stem>batch-\d[\w-]*-v\d{1,9}(-\d+)*)(?P<ending>-amendment-changes)?"
    r"( ?\(\d+\))?\.(txt|csv)"
)


def family_of(name: str) -> str:
    """
    >>> family_of("batch-3-scan-v1-v2-amendment-changes.csv")
    'batch-3-scan-v1'
    """
    return re.sub(r"(.*)-v\d+.*", r"\1", name)


def version_in(name: str) -> int:
    return int(re.findall(r"-v(\d+)", name)[-1])


def as_it_was_sent(saved_as: str) -> str | None:
    """The name that the desk gave this file, if it is one for the bank.

    >>> as_it_was_sent("Batch-3-scan-v1 (2).TXT"), as_it_was_sent("batch-3-scan-v1-copy.txt")
    ('batch-3-scan-v1.txt', None)
    """
    if not (found := _NAME.fullmatch(saved_as.strip().lower())):
        return None
    return found["stem"] + (CHANGES_ENDING if found["ending"] else ".txt")


def family_at_bank(batch: Batch) -> str:
    """It is empty if no file of the batch has ever left."""
    names = Sending.objects.filter(report__batch=batch).values_list("file", flat=True)
    return family_of(names.order_by("pk").last() or "")


def free_name(report: Report, ending: str, sha256: str) -> str:
    """A name for a new file. Only a lost file with the very same bytes passes its name on."""
    batch = report.batch
    sent = Sending.objects.filter(report__batch=batch)
    forgotten = ForgottenFile.objects.filter(fingerprint=batch.fingerprint)
    earlier = [(each.file, each.sha256, not each.was_not_received) for each in sent]
    earlier += forgotten.values_list("file", "sha256", "was_received")

    def is_free(name: str) -> bool:
        namesakes = [each for each in earlier if each[0] == name]
        return all(not is_at_bank and its == sha256 for _, its, is_at_bank in namesakes)

    return next(filter(is_free, (stem + ending for stem in _stems(report))))


def _stems(report: Report) -> Iterator[str]:
    stem = f"{family_at_bank(report.batch) or _free_family(report)}-v{report.version}"
    # Where the desk has only somebody's word, it does not know every name that the bank has seen.
    by_word = ForgottenFile.objects.filter(batch=report.batch, sha256="").order_by("pk").last()
    if by_word:
        stem += f"-{by_word.at:%H%M%S}-{by_word.at.microsecond // 1000:03}"
    yield stem
    yield from (f"{stem}-{number}" for number in count(2))


def _free_family(report: Report) -> str:
    """A restored desk reuses batch numbers, under which the bank may hold other cheques."""
    batch, family = report.batch, family_of(report.stem)
    others = ForgottenFile.objects.exclude(fingerprint=batch.fingerprint)
    if others.waiting().filter(file="", scan_name=batch.name).exists():
        family += "-new"  # The file whose name is unknown may have had this very one.
    while others.filter(file__startswith=f"{family}-v").exists():
        family += "-new"
    return family
