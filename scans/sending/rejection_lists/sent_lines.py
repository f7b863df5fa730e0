"""The lines that the bank was sent, in the files that a list may be about."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import timedelta
from typing import NamedTuple

from django.utils import timezone

from scans.models import Batch, Entry, Sending
from scans.models.sendings import SendingQuerySet
from scans.sending import holdings
from scans.sending.holdings import Holdings

# Where a row names no file, its account is looked for in the files of so many days.
LOOK_BACK = timedelta(days=30)


class Line(NamedTuple):
    file: Sending
    position: int
    text: str

    def __str__(self) -> str:
        return str(self._cheque)

    @property
    def batch(self) -> Batch:
        return self.file.report.batch

    @property
    def url(self) -> str:
        return self._cheque.get_absolute_url()

    @property
    def _cheque(self) -> Entry:
        """As much of it as its name and its address need."""
        return Entry(batch_id=self.file.report.batch_id, position=self.position)


def files_named(names: Iterable[str]) -> dict[str, Sending]:
    """By name, without its ending. Of namesakes, one that the bank has comes first."""
    with_endings = {f"{name}.{kind}" for name in names for kind in ("txt", "csv")}
    sent = Sending.objects.filter(file__in=with_endings).for_display().order_by("pk")
    in_order = sorted(sent, key=lambda each: not each.was_not_received)
    return {each.file.rpartition(".")[0]: each for each in in_order}


def recent_files() -> SendingQuerySet:
    sent = Sending.objects.standing().filter(at__gte=timezone.now() - LOOK_BACK)
    recent: SendingQuerySet = sent.filter(report__batch__erased_at=None).order_by("-pk")
    return recent


class SentLines:
    def __init__(self, names: Iterable[str], accounts: Collection[str]) -> None:
        """`names` are the files that the list names, and `accounts` the numbers that it holds."""
        self.files = files_named(names)
        self._accounts = accounts
        self._held: dict[int, Holdings] = {}
        self._of_file: dict[int, dict[int, str]] = {}
        self._by_account: dict[Sending | None, dict[tuple[str, int | None], list[Line]]] = {}

    def held_of(self, batch: Batch) -> Holdings:
        self._load([batch])
        return self._held[batch.pk]

    def _load(self, batches: Iterable[Batch]) -> None:
        if new := [batch for batch in batches if batch.pk not in self._held]:
            self._held |= holdings.of_each(new)

    def line_at(self, file: Sending, position: int | None) -> Line | None:
        if file.pk not in self._of_file:
            self._of_file[file.pk] = self.held_of(file.report.batch).lines_in(file)
        text = self._of_file[file.pk].get(position or 0)
        return Line(file, position, text) if text and position else None

    def lines_with(self, account: str, file: Sending | None, position: int | None) -> list[Line]:
        """The account's lines in that file, or in all recent ones. A position only narrows them."""
        if file not in self._by_account:
            self._by_account[file] = self._index([file] if file else self._recent())
        index = self._by_account[file]
        return index.get((account, position)) or index.get((account, None), [])

    def _recent(self) -> list[Sending]:
        files = list(recent_files().for_display())
        self._load(file.report.batch for file in files)
        return files

    def _index(self, files: list[Sending]) -> dict[tuple[str, int | None], list[Line]]:
        index: dict[tuple[str, int | None], list[Line]] = defaultdict(list)
        for file in files:
            for position, text in self.held_of(file.report.batch).lines_in(file).items():
                if text in self._accounts:
                    line = Line(file, position, text)
                    index[text, position].append(line)
                    index[text, None].append(line)
        return index
