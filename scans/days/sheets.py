"""A day's sheet: its figures, its branches and its open items.

An *open item* is something that waits for a person. A branch is *excused* if somebody has said that
it had no cheques. A batch is *uneven* if its paper count differs from its scans without repeats.

A closed day stores its sheet permanently, so `load` must still read all that `dump` ever wrote.
Erasing never touches a sheet, so a sheet must hold no account number and no person's own words.
"""

import zlib
from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Any, Self

from scans.days.figures import Branch, Days, Figures, Uneven
from scans.evidence.paper_sum import PaperSum
from scans.models import Batch, Scanner
from scans.open_items import kinds
from scans.open_items.finding import open_items
from scans.open_items.items import Item

MOST_ITEMS_STORED = 200
Stored = dict[str, Any]


@dataclass(frozen=True)
class Sheet:
    total: Figures
    branches: list[Branch]
    uneven: list[Uneven]
    items: list[Item]
    item_count: int  # This count includes the items that a stored sheet leaves out.

    @classmethod
    def of(cls, days: Days) -> Self:
        """Return the sheet as it stands now. A range of days has no open items of its own."""
        items = [] if days.is_range else items_of(days.first)
        return cls(days.total, days.by_scanner, days.uneven, items, item_count=len(items))

    @property
    def quiet_branches(self) -> list[Branch]:
        """The branches that the page folds away. A sheet's only branch is never folded away."""
        if len(self.branches) == 1:
            return []
        return [branch for branch in self.branches if branch.needs_no_attention]

    @property
    def notable_branches(self) -> list[Branch]:
        quiet = self.quiet_branches
        return [branch for branch in self.branches if branch not in quiet]

    @property
    def branches_arrived(self) -> int:
        """How many branches have sent their files. Batches without a scanner are no branch."""
        return len([branch for branch in self.branches if branch.name and branch.has_come])

    @property
    def branches_due(self) -> int:
        """How many branches have sent their files, were excused or are missing."""
        missing = len([branch for branch in self.branches if branch.days_missing])
        return self.branches_arrived + self.branches_excused + missing

    @property
    def branches_excused(self) -> int:
        return len([branch for branch in self.branches if branch.excused_by])

    @property
    def items_not_stored(self) -> int:
        return self.item_count - len(self.items)

    @property
    def revision(self) -> dict[str, int]:
        """What a person must have seen to close the day: the day's batches and open items.

        The other figures are left out, so that keying may go on while the day is being closed.
        """
        keys = " ".join(sorted(item.key for item in self.items))
        return {"batches": self.total.batch_count, "open_items": zlib.crc32(keys.encode())}

    def dump(self) -> Stored:
        return {
            "total": _dump_figures(self.total),
            "branches": [_dump_branch(branch) for branch in self.branches],
            "uneven": [
                {"batch": _dump_batch(batch), "paper": paper._asdict()}
                for batch, paper, _explanation in self.uneven
            ],
            "items": [_dump_item(item) for item in self.items[:MOST_ITEMS_STORED]],
            "item_count": self.item_count,
        }

    @classmethod
    def load(cls, stored: Stored) -> Self:
        return cls(
            total=Figures(**stored["total"]),
            branches=[_load_branch(branch) for branch in stored["branches"]],
            uneven=[
                Uneven(_load_batch(row["batch"]), PaperSum(**row["paper"]))
                for row in stored["uneven"]
            ],
            items=[_load_item(item) for item in stored["items"]],
            item_count=stored["item_count"],
        )


def items_of(day: date) -> list[Item]:
    """Return the items that are open now, and that belong to this day or an earlier day."""
    left_out = (kinds.DAY_TO_CLOSE, *kinds.OF_ADMINISTRATORS)
    items = [item for item in open_items() if item.kind not in left_out]
    return [item for item in items if item.day and item.day <= day]


def _dump_figures(figures: Figures) -> Stored:
    return {name: count for name, count in asdict(figures).items() if count}


def _dump_branch(branch: Branch) -> Stored:
    return {
        "name": branch.name,
        "figures": _dump_figures(branch.figures),
        "days_missing": [str(day) for day in branch.days_missing],
        "excused_by": branch.excused_by,
        "came_late": branch.came_late,
    }


def _load_branch(stored: Stored) -> Branch:
    return Branch(
        name=stored["name"],
        figures=Figures(**stored["figures"]),
        days_missing=[date.fromisoformat(day) for day in stored["days_missing"]],
        excused_by=stored["excused_by"],
        came_late=stored["came_late"],
    )


def _dump_batch(batch: Batch) -> Stored:
    return {"id": batch.pk, "file": batch.name, "scanner": batch.scanner_name}


def _load_batch(stored: Stored) -> Batch:
    """Return a stand-in for the batch as it was at the closing. It is never saved."""
    return Batch(pk=stored["id"], name=stored["file"], scanner=Scanner(name=stored["scanner"]))


def _dump_item(item: Item) -> Stored:
    assert item.since
    return {
        "kind": item.kind.key,
        "since": item.since.isoformat(),
        "batch": _dump_batch(item.batch) if item.batch else None,
        "count": item.count,
        "name": item.name,
    }


def _load_time_or_day(text: str) -> date:
    has_a_time = "T" in text  # In the ISO format, a "T" stands between the date and the time.
    if has_a_time:
        return datetime.fromisoformat(text)
    return date.fromisoformat(text)


def _load_item(stored: Stored) -> Item:
    return Item(
        kind=kinds.BY_KEY[stored["kind"]],
        since=_load_time_or_day(stored["since"]),
        batch=_load_batch(stored["batch"]) if stored["batch"] else None,
        count=stored["count"],
        name=stored["name"],
    )
