"""A bank that goes by nothing but the files that it gets, and fails on any that posts twice."""

import csv
import re
from dataclasses import dataclass, field
from typing import NamedTuple


class FileLine(NamedTuple):
    position: int
    replaces: str | None  # A line of a report replaces none.
    text: str


@dataclass(frozen=True)
class File:
    name: str
    content: bytes
    left_at: int  # The file left the desk at this tick of `Office.clock`.
    was_downloaded: bool

    @property
    def is_report(self):
        return self.name.endswith(".txt")

    @property
    def family(self):
        """The start of the name, which a report shares with the files that change it."""
        return re.match(r"(.*)-v\d+", self.name)[1]

    @property
    def lines(self):
        texts = self.content.decode("utf-8-sig").splitlines()
        if self.is_report:
            return [FileLine(position, None, text) for position, text in enumerate(texts, 1)]
        rows = csv.DictReader(texts)
        return [FileLine(int(row["line"]), row["before"], row["after"]) for row in rows]


@dataclass
class Line:
    """What the bank holds for a cheque, and the file that it came in."""

    text: str
    file: File
    is_rejected: bool = False

    @property
    def is_posted(self):
        return self.text.isdigit() and not self.is_rejected


@dataclass
class Bank:
    files: list[File] = field(default_factory=list)
    # The bank knows a bundle by the account of its last cheque. Within that, the key is a position.
    lines: dict[str, dict[int, Line]] = field(default_factory=dict)
    last_account_by_family: dict[str, str] = field(default_factory=dict)
    # These files change a line from a file that the bank never got.
    files_after_a_gap: set[File] = field(default_factory=set)

    def has(self, name):
        return any(file.name == name for file in self.files)

    def lines_of(self, bundle):
        return self.lines.get(bundle.accounts[-1], {})

    def receive(self, file, follows_a_loss):
        """Post the file. One that changes a report which the bank lacks is thrown away."""
        assert not self.has(file.name), f"The bank got {file.name} twice."
        if file.is_report:
            self._post_report(file)
        elif file.family in self.last_account_by_family:
            self._post_changes(file, follows_a_loss)
        else:
            assert follows_a_loss, f"The bank knows no report that {file.name} changes."
            return
        self.files.append(file)

    def _post_report(self, file):
        last_account = file.lines[-1].text
        is_new_bundle = last_account not in self.lines
        assert is_new_bundle, f"{file.name} posts a whole bundle for the second time."
        is_new_family = file.family not in self.last_account_by_family
        assert is_new_family, f"{file.name} is named like another bundle's file."
        self.last_account_by_family[file.family] = last_account
        self.lines[last_account] = {line.position: Line(line.text, file) for line in file.lines}

    def _post_changes(self, file, follows_a_loss):
        lines = self.lines[self.last_account_by_family[file.family]]
        for position, before, after in file.lines:
            held = lines[position]
            if held.text != before:
                assert follows_a_loss, f"{file.name} changes a line that the bank lacks."
                self.files_after_a_gap.add(file)
            is_twice = held.is_posted and before == held.text and after == held.text
            assert not is_twice, f"{file.name} posts line {position} for the second time."
            lines[position] = Line(after, file)
