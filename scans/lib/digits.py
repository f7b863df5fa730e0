"""Numbers as people type and paste them."""

import re

# Each full-width character lies 0xFEE0 above its ASCII form. Unicode's NFKC could replace this
# table, but NFKC would also turn ² into a digit.
_FULL_WIDTH_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_SEPARATORS = re.compile(
    r"[\s.,。"  # Spaces, dots and commas.
    r"\-\u2010-\u2015\u2212\u00ad"  # Hyphens, dashes and the minus sign.
    r"\u200b-\u200f\u202a-\u202e"  # The invisible marks that come with a copied cell.
    r"\ufeff\x1a]"  # A file's byte-order mark, and Ctrl-Z.
)
_IN_DOUBLE_QUOTES = re.compile(r'=?["“](.*)["”]')
_AFTER_AN_APOSTROPHE = re.compile(r"['‘’](.*)")


def to_half_width(text: str) -> str:
    """Turn full-width characters into their ASCII forms."""
    return text.translate(_FULL_WIDTH_TO_ASCII)


def compact(text: str) -> str:
    """Drop separators and turn full-width characters into their ASCII forms.

    >>> compact(" １２３ 456-78.9")
    '123456789'
    """
    return _SEPARATORS.sub("", to_half_width(text))


def count_digits(text: str) -> int:
    return sum(map(str.isdecimal, text))


def items_in(text: str) -> list[str]:
    """Split a typed list at its spaces, commas and semicolons.

    >>> items_in(" 3，12、7; 9")
    ['3', '12', '7', '9']
    """
    return re.findall(r"[^\s,;、]+", to_half_width(text))


def unquoted(text: str) -> str:
    """Remove the quotes or the apostrophe that make a spreadsheet treat a number as text.

    >>> unquoted("'007"), unquoted('"007"'), unquoted('="007"')
    ('007', '007', '007')
    """
    typed = to_half_width(text).strip()
    quoted = _IN_DOUBLE_QUOTES.fullmatch(typed) or _AFTER_AN_APOSTROPHE.fullmatch(typed)
    return quoted[1] if quoted else text


def is_scientific(text: str) -> bool:
    """Whether the text is a number in scientific notation, as a spreadsheet writes long numbers.

    >>> is_scientific("5.30102E+17")
    True
    """
    mantissa = r"[0-9]([.,][0-9]+)?"
    exponent = r"[eE]\+?[0-9]{1,3}"
    return bool(re.fullmatch(mantissa + exponent, to_half_width(text).strip()))
