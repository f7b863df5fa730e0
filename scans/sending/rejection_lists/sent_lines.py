"""The lines that the bank was sent, in the files that a list of rejections may be about."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import timedelta
from typing import NamedTuple

from django.utils import timezone

from scans.models import Batch, Entry, Sending
from scans.models.sendings import SendingQuerySet
from scans.sending import holdings
from scans.sending.holdings import Holdings

# Where a row names no file, its account is looked for in the files that were sent this recently.
LOOK_BACK = timedelta(days=30)


class Line(NamedTuple):
    """One line of a file that was sent."""

    file: Sending
    position: int
    text: str  # This is the account number, followed by any status such as ERR.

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
        """An unsaved `Entry`, which gives the cheque's name and URL without a query."""
        return Entry(batch_id=self.file.report.batch_id, position=self.position)


# An index finds lines by account and position. The key (account, None) has all the account's lines.
_Index = dict[tuple[str, int | None], list[Line]]


def stem_of(name: str) -> str:
    """Return a file's name without its ending."""
    return name.rpartition(".")[0]


def files_named(stems: Iterable[str]) -> dict[str, Sending]:
    """Return the sendings that have these names, by the name without its ending.

    If several sendings share a name, the newest one that the bank has is taken. If the bank has
    none of them, the newest of them all is taken.
    """
    names = {f"{stem}.{ending}" for stem in stems for ending in ("txt", "csv")}
    sent = list(Sending.objects.filter(file__in=names).for_display().order_by("pk"))
    not_received = {stem_of(each.file): each for each in sent if each.was_not_received}
    at_bank = {stem_of(each.file): each for each in sent if not each.was_not_received}
    return not_received | at_bank


def recent_files() -> SendingQuerySet:
    """Return the files that the bank got within `LOOK_BACK`, newest first."""
    sent = Sending.objects.standing().filter(at__gte=timezone.now() - LOOK_BACK)
    recent: SendingQuerySet = sent.filter(report__batch__erased_at=None).order_by("-pk")
    return recent


class SentLines:
    """Looks up sent lines for one list. Each file is read once, when it is first needed."""

    def __init__(self, names: Iterable[str], accounts: Collection[str]) -> None:
        """`names` are the files that the list names, and `accounts` the numbers that it holds."""
        self.files = files_named(names)
        self._accounts = accounts
        self._holdings_by_batch: dict[int, Holdings] = {}
        self._lines_by_file: dict[int, dict[int, str]] = {}
        # The key None stands for all recent files together.
        self._index_by_file: dict[Sending | None, _Index] = {}

    def holdings_of(self, batch: Batch) -> Holdings:
        self._load_holdings([batch])
        return self._holdings_by_batch[batch.pk]

    def _load_holdings(self, batches: Iterable[Batch]) -> None:
        if new := [batch for batch in batches if batch.pk not in self._holdings_by_batch]:
            self._holdings_by_batch |= holdings.of_each(new)

    def line_at(self, file: Sending, position: int | None) -> Line | None:
        if file.pk not in self._lines_by_file:
            self._lines_by_file[file.pk] = self.holdings_of(file.report.batch).lines_in(file)
        if position is None:
            return None
        text = self._lines_by_file[file.pk].get(position)
        return Line(file, position, text) if text else None

    def lines_with(self, account: str, file: Sending | None, position: int | None) -> list[Line]:
        """Return the account's lines in `file`, or in all recent files if `file` is None.

        If any of these lines is at `position`, the lines at other positions are left out.
        """
        if file not in self._index_by_file:
            files = [file] if file else self._load_recent_files()
            self._index_by_file[file] = self._make_index(files)
        index = self._index_by_file[file]
        return index.get((account, position)) or index.get((account, None), [])

    def _load_recent_files(self) -> list[Sending]:
        files = list(recent_files().for_display())
        self._load_holdings(file.report.batch for file in files)
        return files

    def _make_index(self, files: list[Sending]) -> _Index:
        """Index the files' lines, but only for the accounts that the list of rejections names."""
        index: _Index = defaultdict(list)
        for file in files:
            for position, text in self.holdings_of(file.report.batch).lines_in(file).items():
                if text in self._accounts:
                    line = Line(file, position, text)
                    index[text, position].append(line)
                    index[text, None].append(line)
        return index
