"""A bank that goes by nothing but the files that it gets, and fails on any that posts twice."""

import csv
import re
from dataclasses import dataclass, field


@dataclass(frozen=True)
class File:
    name: str
    content: bytes
    left_at: int  # The simulation's count of things done, when the file left the desk.
    was_downloaded: bool

    @property
    def is_report(self):
        return self.name.endswith(".txt")

    @property
    def family(self):
        return re.match(r"(.*)-v\d+", self.name)[1]

    @property
    def lines(self):
        """Each is a position, the line that it replaces, and the new line."""
        text = self.content.decode("utf-8-sig").splitlines()
        if self.is_report:
            return [(position, None, line) for position, line in enumerate(text, 1)]
        return [(int(row["line"]), row["before"], row["after"]) for row in csv.DictReader(text)]


@dataclass
class Line:
    text: str
    file: File
    is_rejected: bool = False

    @property
    def is_posted(self):
        return self.text.isdigit() and not self.is_rejected


@dataclass
class Bank:
    files: list[File] = field(default_factory=list)
    # By the account of a bundle's last cheque, and then by position.
    lines: dict[str, dict[int, Line]] = field(default_factory=dict)
    families: dict[str, str] = field(default_factory=dict)
    # These rest on a file that it never got.
    files_after_a_gap: set[File] = field(default_factory=set)

    def has(self, name):
        return any(file.name == name for file in self.files)

    def lines_of(self, bundle):
        return self.lines.get(bundle.accounts[-1], {})

    def receive(self, file, follows_a_loss):
        """Changes to a report that it lacks mean nothing to it, so it throws those away."""
        assert not self.has(file.name), f"The bank got {file.name} twice."
        if file.is_report:
            self._post_report(file)
        elif file.family in self.families:
            self._post_changes(file, follows_a_loss)
        else:
            assert follows_a_loss, f"The bank knows no report that {file.name} changes."
            return
        self.files.append(file)

    def _post_report(self, file):
        *_, (_, _, last) = file.lines
        assert last not in self.lines, f"{file.name} posts a whole bundle for the second time."
        assert file.family not in self.families, f"{file.name} is named like another bundle's file."
        self.families[file.family] = last
        self.lines[last] = {position: Line(text, file) for position, _, text in file.lines}

    def _post_changes(self, file, follows_a_loss):
        lines = self.lines[self.families[file.family]]
        for position, before, after in file.lines:
            held = lines[position]
            if held.text != before:
                assert follows_a_loss, f"{file.name} changes a line that the bank lacks."
                self.files_after_a_gap.add(file)
            is_twice = held.is_posted and before == after == held.text
            assert not is_twice, f"{file.name} posts line {position} for the second time."
            lines[position] = Line(after, file)
