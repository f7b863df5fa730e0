"""Numbers as people type and paste them."""

import re

# Not NFKC, which would also turn ² into a digit.
_FULL_WIDTH_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
# Spaces, dots, commas, dashes, and the invisible marks that come with a copied cell or a file.
_SEPARATORS = re.compile(r"[\s.,。\-\u2010-\u2015\u2212\u00ad\u200b-\u200f\u202a-\u202e\ufeff\x1a]")


def narrow(text: str) -> str:
    return text.translate(_FULL_WIDTH_TO_ASCII)


def compact(text: str) -> str:
    """Drop separators and turn full-width characters into their ASCII twins.

    >>> compact(" １２３ 456-78.9")
    '123456789'
    """
    return _SEPARATORS.sub("", narrow(text))


def count_digits(text: str) -> int:
    return sum(map(str.isdecimal, text))


def items_in(text: str) -> list[str]:
    """Split a typed list at its spaces, commas and semicolons.

    >>> items_in(" 3，12、7; 9")
    ['3', '12', '7', '9']
    """
    return re.findall(r"[^\s,;、]+", narrow(text))


def unquoted(text: str) -> str:
    """Take off what keeps a spreadsheet from making a number of the text.

    >>> unquoted("'007"), unquoted('"007"'), unquoted('="007"')
    ('007', '007', '007')
    """
    quoted = re.fullmatch(r"""=?["“](.*)["”]|['‘’](.*)""", narrow(text).strip())
    return quoted[quoted.lastindex or 0] if quoted else text


def is_scientific(text: str) -> bool:
    """Whether a spreadsheet has rounded this number.

    >>> is_scientific("5.30102E+17")
    True
    """
    return bool(re.fullmatch(r"[0-9]([.,][0-9]+)?[eE]\+?[0-9]{1,3}", narrow(text).strip()))
