"""A bank that posts whatever it is given, going by nothing but the files and their names."""

import csv
import hashlib
import re
from collections import Counter


class Bank:
    """It knows a scan by the name of its file, which is a number."""

    def __init__(self):
        self.lines, self.reports = {}, {}
        self.times_posted = Counter()
        self.files = []
        self.drifted = set()  # Scans whose lines a restored desk no longer knows.

    def receive(self, name, content):
        if re.search("-(copy|superseded)[.]", name):
            return
        self.files.append((name, hashlib.sha256(content).hexdigest()))
        report, scan = re.match(r"(batch-\d+-(\d+).*)-v\d+", name).groups()
        if name.endswith(".txt"):
            self.reports[report], self.lines[scan] = scan, content.decode().splitlines()
            self.times_posted[scan] += 1
            return
        assert scan in self.drifted or self.reports[report] == scan
        for row in csv.DictReader(content.decode("utf-8-sig").splitlines()):
            at = int(row["line"]) - 1
            assert scan in self.drifted or self.lines[scan][at] == row["before"]
            self.lines[scan][at] = row["after"]
