"""The one reader of scanner files, for uploads and commands alike.

An *entry* is the drawing of one number, and its *rows* are three lines: top, middle and bottom.
A *remark* is any other line with text on it, such as a title or a ruler. A *count line* is a remark
that says how many entries the file has. A *block* is a run of lines that are read together.

`rows` gives each line of a block a kind, and `fast_path` reads the regular entries with array
arithmetic. The few rows left over take the slow path: `reclassify` corrects their kinds, `grouping`
groups them into entries and `grid` reads each entry. `page_breaks` finds the entries that a new
page has parted, `gaps` looks for blank scans, and `assembly` puts all the entries in file order.

Other modules warn that the file may hold more or fewer cheques than were read. `other_lines` keeps
the lines that are not plain rows, and `appearance` judges what those lines look like. From that,
`losses` decides whether skipped text could have held a cheque. `fragments` asks whether a damaged
entry is surely one cheque, and `counts` reads the count lines.

The slow path's rules come with example drawings, in which "│" is the left margin and "·" is a
space. A "→" is followed by the report line and, in brackets, the kind of notice. A test puts one
good entry and an empty line before each example, and reads the result as a file.
"""

from collections.abc import Iterable

from scans.decoder.reader.assembly import assemble
from scans.decoder.reader.fast_path import read_regular_entries
from scans.decoder.scan import Scan
from scans.decoder.text import MAX_LINES, Text, Unreadable

# Raise this version whenever some file would be read differently. An evidence pack records the
# version, so that the pack does not fail its check merely because the reader has changed since.
READER_VERSION = 2


def read_scan(chunks: Iterable[bytes], most_lines: int | None = MAX_LINES) -> Scan:
    """Read a whole file, or raise `Unreadable`. The file may be cut into chunks anywhere."""
    text = Text(chunks, most_lines)
    try:
        return assemble(read_regular_entries(text))
    except Unreadable as refusal:
        if other_format := text.other_format():
            raise Unreadable(
                f"This is not scanner text but {other_format}. {refusal}",
                code="not_scanner_text",
                format=other_format.name,
                cause={"code": refusal.code, "values": refusal.values},
            ) from None
        raise
