"""A bank that posts whatever it is sent, going by nothing but the files and their names."""

import csv
import re
from collections import Counter


class Bank:
    def __init__(self):
        self.lines = {}  # By batch.
        self.times_posted = Counter()

    def receive(self, files):
        """`files` holds one download, one zip or one visit to the folder, by path."""
        for path, content in files.items():
            if re.search("-(copy|superseded)[.]", path) or path.endswith("-amendment.txt"):
                continue
            batch = int(re.search(r"batch-(\d+)", path)[1])
            if path.endswith(".csv"):
                self._correct(self.lines[batch], content)
            elif "/" not in path:
                self.lines[batch] = content.decode().splitlines()
                self.times_posted[batch] += 1

    def _correct(self, lines, changes):
        for row in csv.DictReader(changes.decode("utf-8-sig").splitlines()):
            at = int(row["line"]) - 1
            assert lines[at] == row["before"]
            lines[at] = row["after"]
