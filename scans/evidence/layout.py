"""The files of an evidence pack. docs/formats.md says what each holds."""

FORMAT = 2
MANIFEST = "manifest.json"
ORIGINAL = "original.txt"
STROKES = "strokes.txt"
DECISIONS = "decisions.jsonl"
APPROVAL = "approval.json"
REPORT = "report.txt"
MEMBERS = (ORIGINAL, STROKES, DECISIONS, APPROVAL, REPORT)
