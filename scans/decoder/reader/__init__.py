"""The one reader of scanner files, for uploads and commands alike.

An *entry* is the drawing of one number, and its *rows* are three lines: top, middle and bottom.
A *remark* is any other line with text on it, such as a title or a ruler. A *count line* is a remark
that says how many entries the file has. A *block* is a run of lines that are read together.

`rows` gives each line of a block a kind, and `fast_path` reads the regular entries with array
arithmetic. The few rows left over take the slow path: `reclassify` corrects their kinds, `grouping`
groups them into entries and `grid` reads each entry. `page_breaks` finds the entries that a new
page has parted, `gaps` looks for blank scans, and `assembly` puts all the entries in file order.

Then come the warnings that the number of entries may be wrong. `losses` asks whether a skipped
stretch could have held a cheque, by what `appearance` makes of the lines in `other_lines`.
`fragments` asks whether a damaged entry is surely one cheque, and `counts` reads the count lines.

The slow path's rules have drawn examples, in which "│" is the left margin and "·" is a space. After
"→" stand the report line and, in brackets, the kind of notice. A test reads every example, as the
end of a file that starts with one good entry and an empty line.
"""

from collections.abc import Iterable

from scans.decoder.reader.assembly import assemble
from scans.decoder.reader.fast_path import read_regular_entries
from scans.decoder.scan import Scan
from scans.decoder.text import MAX_LINES, Text, Unreadable

# Raise this version whenever some file would be read differently. Evidence records the version, so
# that the evidence does not fail its check only because a newer reader reads its file differently.
READER_VERSION = 2


def read_scan(chunks: Iterable[bytes], most_lines: int | None = MAX_LINES) -> Scan:
    """Read a whole file, or raise `Unreadable`. Where the chunks are cut makes no difference."""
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
