"""Seeded scanner files with page headers, and the ways in which such files get damaged."""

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
BOXES = ["+-+|+-+", "#######", "*******", " _ ||_|", "┌─┐│└─┘", "╔═╗║╚═╝"]
LOOK_ALIKES = ["　｜＿", " ¦-", " │─", " l-", " I=", " 丨一", ".|_", "\u2003|_", "·!_", " ##"]


@dataclass
class File:
    numbers: list[str]
    entries: list[list[bytes]]  # The lines of each, without line ends.
    gap: list[bytes]
    stripped: bool
    line_end: bytes

    def saved(self):
        lines = [line for entry in self.entries for line in (*entry, *self.gap)]
        return b"".join(
            (line.rstrip(b" ") if self.stripped else line) + self.line_end for line in lines
        )


def clean_file(dice, count):
    # Numbers of 1, 4 and 7 have the fewest strokes to go by.
    alphabets = dice.choices(["0123456789", "147", "14"], [6, 1, 1], k=count)
    numbers = ["".join(dice.choices(digits, k=9)) for digits in alphabets]
    indent = " " * dice.choice([0, 0, 0, 4])
    return File(
        numbers,
        [[(indent + row).encode() for row in draw(cells_of(number))] for number in numbers],
        gap=dice.choice([[WIDE.encode()], [WIDE.encode()], [b""], [b""], [b"", b""], []]),
        stripped=dice.random() < 0.4,
        line_end=dice.choice([b"\n", b"\r\n"]),
    )


def header(dice):
    """A function from a page's number to the lines of its header, or of its footer."""
    titles = dice.sample(TITLES, dice.randint(1, 4))
    lines = [title for title, _ in titles]
    width = dice.choice([20, 27, 27, 30, 40, 72, 132])
    ruler = (dice.choice(RULERS) * width)[:width]
    style = dice.choice(["plain", "underlined", "ruled", "boxed", "banner"])
    if style == "boxed":
        left, top, right, side, low_left, low, low_right = dice.choice(BOXES)
        inner = max(map(len, lines)) + dice.choice([2, 4, 20])
        padding = [""] * dice.randint(0, 2)
        lines = [side + line.center(inner) + side for line in (*padding, *lines, *padding)]
        lines = [left + top * inner + right, *lines, low_left + low * inner + low_right]
    elif style == "banner":
        lines = [f"{ruler[:12]} {line} {ruler[:12]}" for line in lines]
    elif style != "plain":
        lines = [ruler] * (style == "ruled") + lines + [ruler]
    try:
        encoding = dice.choice(["utf-8", titles[0][1]])
        "".join(lines).encode(encoding)
    except UnicodeEncodeError:
        encoding = "utf-8"
    lines = [""] * dice.randint(0, 1) + lines + [""] * dice.randint(0, 1)
    return lambda page: [line.replace("{page}", str(page)).encode(encoding) for line in lines]


def paginate(dice, file, per_page):
    """Put a header over every so many entries, and perhaps a footer under them."""
    head, foot = header(dice), header(dice) if dice.random() < 0.5 else None
    for page, first in enumerate(range(0, len(file.entries), per_page), 1):
        file.entries[first][:0] = head(page)
        if foot:
            file.entries[min(first + per_page, len(file.entries)) - 1] += file.gap + foot(page)


def break_page(dice, rows):
    lines = dice.choice([header(dice)(2), [b"", b"\fPage 2", b""], [b"\f"], [b"", b"\f", b""]])
    at = dice.randint(1, 2)
    return rows[:at] + lines + rows[at:]


def look_alike(dice, rows):
    marks = str.maketrans(" |_", dice.choice(LOOK_ALIKES))
    encoding = dice.choice(["utf-8", "gb18030"])
    return [row.decode().translate(marks).encode(encoding) for row in rows]


def undecodable_spaces(dice, rows):
    space = dice.choice([b"\xa0", b"\xff", b"\xa1\xa1", b"\x81\x40"])
    return [row.replace(b" ", space) for row in dice.choice([rows, rows, [WIDE.encode()] * 3])]


def smudge(dice, rows):
    marks = dice.choice([b"#", b"x", b"~", b"#%@*&", b"abcdefghijklmnopqrstuvwxyz", b"\xdb"])
    share, chosen = dice.choice([0.6, 0.8, 1, 1]), dice.sample(range(3), dice.choice([1, 2, 3, 3]))
    return [
        bytes(dice.choice(marks) if at in chosen and dice.random() < share else old for old in row)
        for at, row in enumerate(rows)
    ]


def specks(dice, _):
    rows = [bytearray(WIDE.encode()) for _ in range(3)]
    for _ in range(dice.randint(1, 4)):
        dice.choice(rows)[dice.randrange(27)] = dice.choice(b"|_|_.,'#")
    return list(map(bytes, rows))


def quoted_blank_scan(dice, _):
    return [dice.choice([b"> ", b">", b">> "]) + WIDE.encode()] * 3


def double_rows(dice, rows):
    first = dice.randrange(3)
    end = min(3, first + dice.choice([1, 1, 2]))
    return rows[:end] + rows[first:]


def lose_row(dice, rows):
    at = dice.randrange(3)
    return rows[:at] + dice.choice([[], [b""], [WIDE.encode()]]) + rows[at + 1 :]


def split_row(dice, rows):
    at, column = dice.randrange(3), dice.randrange(1, 27)
    return [*rows[:at], rows[at][:column], rows[at][column:], *rows[at + 1 :]]


def join_rows(dice, rows):
    return [dice.choice([b"", b" "]).join(rows)]


def _overwrite(dice, content, filling):
    size = dice.choice([112, 224, 512, 4096])
    start = dice.choice([0, max(0, len(content) - size), *dice.choices(range(len(content)), k=4)])
    return content[:start] + filling(size)[: len(content) - start] + content[start + size :]


def zero_block(dice, content):
    return _overwrite(dice, content, bytes)


def random_block(dice, content):
    return _overwrite(dice, content, dice.randbytes)


def erase_block(dice, content):
    return _overwrite(dice, content, lambda size: b"\xff" * size)


def change_encoding(dice, content):
    at = dice.choice([0, *(at + 1 for at, byte in enumerate(content[:-1]) if byte == ord("\n"))])
    start, rest = content[:at].decode("latin-1"), content[at:].decode("latin-1")
    first, second = dice.choice(
        [("latin-1", other) for other in ("utf-16", "utf-16-be", "utf-32", "cp037")]
        + [("utf-16", "latin-1"), ("utf-16", "utf-16-be")]
    )
    return start.encode(first) + rest.encode(second)


ENTRY_DAMAGE = [
    *(break_page, look_alike, undecodable_spaces, smudge, specks, quoted_blank_scan),
    *(double_rows, lose_row, split_row, join_rows),
]
FILE_DAMAGE = [zero_block, random_block, erase_block, change_encoding]
