"""Seeded scanner files with page headers, and the ways in which such files get damaged.

`rng` is a seeded `random.Random`. Each function in `ENTRY_DAMAGE` takes an entry's three rows and
returns the lines that stand in their place. Each in `FILE_DAMAGE` takes and returns a whole file.
"""

from dataclasses import dataclass

from scans.decoder.strokes import cells_of, draw

WIDE = " " * 27
TITLES = [
    ("Cheques of Monday, 3 February", "ascii"),
    ("Branch 12     Scanner 3     Page {page}", "ascii"),
    ("Page {page} of 9", "ascii"),
    ("- {page} -", "ascii"),
    ("2020-02-02 20:02:20", "ascii"),
    ("C:\\scans\\batch_0012_north.txt", "ascii"),
    ("Signed: ____________  Date: ________", "ascii"),
    ("=> 111111111", "ascii"),
    ("Chèques | agence_12", "cp1252"),
    ("Prüfung der Schecks, Seite {page}", "cp437"),
    ("周一", "gbk"),
    ("中国工商银行北京分行支票扫描清单　第{page}页", "gbk"),
    ("小切手一覧　{page}ページ", "shift_jis"),
    ("수표 목록", "euc_kr"),
    ("Чеки за понедельник, страница {page}", "cp1251"),
    ("Επιταγές Δευτέρας", "cp1253"),
    ("شيكات يوم الاثنين", "cp1256"),
    ("รายการเช็คประจำวันจันทร์", "cp874"),
    ("सोमवार के चेक, पृष्ठ {page}", "utf-8"),
]
RULERS = ["-", "=", "*", "#", "_", "~", "-=", "- ", "* ", ". ", "─", "═"]
# Each box is its top left corner, top, top right corner, side, and the same three at the bottom.
BOXES = ["+-+|+-+", "#######", "*******", " _ ||_|", "┌─┐│└─┘", "╔═╗║╚═╝"]
# Each of these holds what stands in for a space, a pipe and an underscore.
LOOK_ALIKES = ["　｜＿", " ¦-", " │─", " l-", " I=", " 丨一", ".|_", "\u2003|_", "·!_", " ##"]


@dataclass
class File:
    numbers: list[str]
    entries: list[list[bytes]]  # The lines of each, without line ends.
    gap: list[bytes]
    stripped: bool
    line_end: bytes

    def saved(self):
        lines = []
        for entry in self.entries:
            lines += entry + self.gap
        if self.stripped:
            lines = [line.rstrip(b" ") for line in lines]
        return b"".join(line + self.line_end for line in lines)


def clean_file(rng, count):
    # Numbers of 1, 4 and 7 have the fewest strokes to go by.
    alphabets = rng.choices(["0123456789", "147", "14"], weights=[6, 1, 1], k=count)
    numbers = ["".join(rng.choices(digits, k=9)) for digits in alphabets]
    indent = " " * rng.choice([0, 0, 0, 4])
    return File(
        numbers,
        entries=[_rows_of(number, indent) for number in numbers],
        gap=rng.choice([[WIDE.encode()], [WIDE.encode()], [b""], [b""], [b"", b""], []]),
        stripped=rng.random() < 0.4,
        line_end=rng.choice([b"\n", b"\r\n"]),
    )


def _rows_of(number, indent):
    return [(indent + row).encode() for row in draw(cells_of(number))]


def random_header(rng):
    """Return a function from a page's number to the lines of its header, or of its footer."""
    titles = rng.sample(TITLES, rng.randint(1, 4))
    lines = _decorated(rng, [title for title, _ in titles])
    _, code_page = titles[0]
    encoding = rng.choice(["utf-8", code_page])
    try:
        "".join(lines).encode(encoding)
    except UnicodeEncodeError:
        encoding = "utf-8"
    lines = [""] * rng.randint(0, 1) + lines + [""] * rng.randint(0, 1)

    def lines_on_page(page):
        return [line.replace("{page}", str(page)).encode(encoding) for line in lines]

    return lines_on_page


def _decorated(rng, titles):
    width = rng.choice([20, 27, 27, 30, 40, 72, 132])
    ruler = (rng.choice(RULERS) * width)[:width]
    style = rng.choice(["plain", "underlined", "ruled", "boxed", "banner"])
    if style == "underlined":
        return [*titles, ruler]
    if style == "ruled":
        return [ruler, *titles, ruler]
    if style == "boxed":
        return _boxed(rng, titles)
    if style == "banner":
        return [f"{ruler[:12]} {title} {ruler[:12]}" for title in titles]
    return titles


def _boxed(rng, titles):
    top_left, top, top_right, side, bottom_left, bottom, bottom_right = rng.choice(BOXES)
    inner_width = max(map(len, titles)) + rng.choice([2, 4, 20])
    padding = [""] * rng.randint(0, 2)
    inside = [side + line.center(inner_width) + side for line in padding + titles + padding]
    return [
        top_left + top * inner_width + top_right,
        *inside,
        bottom_left + bottom * inner_width + bottom_right,
    ]


def paginate(rng, file, per_page):
    """Put a header over each page of entries, and perhaps a footer under it."""
    header = random_header(rng)
    footer = random_header(rng) if rng.random() < 0.5 else None
    for page, first in enumerate(range(0, len(file.entries), per_page), 1):
        file.entries[first] = header(page) + file.entries[first]
        if footer:
            last = min(first + per_page, len(file.entries)) - 1
            file.entries[last] += file.gap + footer(page)


def break_page(rng, rows):
    header = random_header(rng)
    page_break = rng.choice([header(page=2), [b"", b"\fPage 2", b""], [b"\f"], [b"", b"\f", b""]])
    rows_before = rng.randint(1, 2)
    return rows[:rows_before] + page_break + rows[rows_before:]


def look_alike(rng, rows):
    marks = str.maketrans(" |_", rng.choice(LOOK_ALIKES))
    encoding = rng.choice(["utf-8", "gb18030"])
    return [row.decode().translate(marks).encode(encoding) for row in rows]


def undecodable_spaces(rng, rows):
    space = rng.choice([b"\xa0", b"\xff", b"\xa1\xa1", b"\x81\x40"])
    blank_scan = [WIDE.encode()] * 3
    return [row.replace(b" ", space) for row in rng.choice([rows, rows, blank_scan])]


def smudge(rng, rows):
    marks = rng.choice([b"#", b"x", b"~", b"#%@*&", b"abcdefghijklmnopqrstuvwxyz", b"\xdb"])
    share = rng.choice([0.6, 0.8, 1, 1])
    smudged_indexes = rng.sample(range(3), rng.choice([1, 2, 3, 3]))

    def smudged(row):
        return bytes(rng.choice(marks) if rng.random() < share else byte for byte in row)

    return [smudged(row) if index in smudged_indexes else row for index, row in enumerate(rows)]


def specks(rng, _):
    rows = [bytearray(WIDE.encode()) for _ in range(3)]
    for _ in range(rng.randint(1, 4)):
        speck = rng.choice(b"|_|_.,'#")
        row = rng.choice(rows)
        row[rng.randrange(27)] = speck
    return list(map(bytes, rows))


def quoted_blank_scan(rng, _):
    return [rng.choice([b"> ", b">", b">> "]) + WIDE.encode()] * 3


def double_rows(rng, rows):
    start = rng.randrange(3)
    end = min(3, start + rng.choice([1, 1, 2]))
    return rows[:end] + rows[start:]


def lose_row(rng, rows):
    index = rng.randrange(3)
    what_is_left = rng.choice([[], [b""], [WIDE.encode()]])
    return rows[:index] + what_is_left + rows[index + 1 :]


def split_row(rng, rows):
    index = rng.randrange(3)
    column = rng.randrange(1, 27)
    row = rows[index]
    return [*rows[:index], row[:column], row[column:], *rows[index + 1 :]]


def join_rows(rng, rows):
    return [rng.choice([b"", b" "]).join(rows)]


def _overwrite(rng, content, make_filling):
    """Overwrite a block at the file's start, at its end or anywhere, and keep the file's size."""
    size = rng.choice([112, 224, 512, 4096])
    last_block_start = max(0, len(content) - size)
    other_starts = rng.choices(range(len(content)), k=4)
    start = rng.choice([0, last_block_start, *other_starts])
    filling = make_filling(size)[: len(content) - start]
    return content[:start] + filling + content[start + size :]


def zero_block(rng, content):
    return _overwrite(rng, content, lambda size: b"\0" * size)


def random_block(rng, content):
    return _overwrite(rng, content, rng.randbytes)


def erase_block(rng, content):
    return _overwrite(rng, content, lambda size: b"\xff" * size)


def change_encoding(rng, content):
    """Save the file in one encoding up to some line, and in another from there on."""
    line_starts = [index + 1 for index, byte in enumerate(content[:-1]) if byte == ord("\n")]
    cut = rng.choice([0, *line_starts])
    encoding_before, encoding_after = rng.choice(
        [
            ("latin-1", "utf-16"),
            ("latin-1", "utf-16-be"),
            ("latin-1", "utf-32"),
            ("latin-1", "cp037"),
            ("utf-16", "latin-1"),
            ("utf-16", "utf-16-be"),
        ]
    )
    text = content.decode("latin-1")
    return text[:cut].encode(encoding_before) + text[cut:].encode(encoding_after)


ENTRY_DAMAGE = [
    break_page,
    look_alike,
    undecodable_spaces,
    smudge,
    specks,
    quoted_blank_scan,
    double_rows,
    lose_row,
    split_row,
    join_rows,
]
FILE_DAMAGE = [zero_block, random_block, erase_block, change_encoding]
