"""The one reader of scanner files, for uploads and commands alike.

`rows` gives each line of a block a kind, and `sweep` reads the regular entries with array
arithmetic. The few rows left over are checked by `doubts`, grouped into entries by `grouping`
and read by `grid`. `gaps` looks for blank scans, and `assembly` puts it all in file order.
"""

from collections.abc import Iterable

from scans.decoder.reader.assembly import assemble
from scans.decoder.reader.sweep import sweep_over
from scans.decoder.scan import Scan
from scans.decoder.text import Text, Unreadable

# Raise this whenever some file would be read differently. Evidence records it, so that a
# better reader does not fail what an older one read honestly.
READER_VERSION = 1


def read_scan(chunks: Iterable[bytes]) -> Scan:
    """Read a whole file, or raise `Unreadable`. Where the chunks are cut makes no difference."""
    text = Text(chunks)
    try:
        return assemble(sweep_over(text))
    except Unreadable as refusal:
        if other := text.other_format():
            raise Unreadable(f"This is not scanner text but {other}. {refusal}") from None
        raise
