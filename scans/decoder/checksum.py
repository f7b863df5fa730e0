"""The checksum of an account number.

A number is valid if its nine digits, multiplied by 9, 8, … 1, add up to a multiple of 11.

>>> weighted_sum("345882865"), is_valid("345882865")
(231, True)
>>> parse_number("３４５ 882-86.5")
'345882865'
"""

import re

import numpy as np
from numpy.typing import NDArray

from scans.decoder.strokes import LENGTH
from scans.lib.digits import compact
from scans.lib.errors import CodedError

MODULUS = 11
WEIGHTS = tuple(range(LENGTH, 0, -1))
PLACE_VALUES = 10 ** np.arange(LENGTH - 1, -1, -1)


class InvalidNumber(CodedError):
    """The typed text is not nine digits. The message is worded for the person who typed it."""


def weighted_sum(number: str) -> int:
    return sum(weight * int(digit) for weight, digit in zip(WEIGHTS, number, strict=True))


def is_valid(number: str) -> bool:
    return bool(re.fullmatch("[0-9]{9}", number)) and weighted_sum(number) % MODULUS == 0


def parse_number(text: str) -> str:
    """Return the nine digits in what a person typed, whatever their checksum."""
    number = compact(text)
    if non_digit := re.search("[^0-9]", number):
        character = non_digit[0]
        message = f"“{character}” is not a digit."
        raise InvalidNumber(message, code="not_a_digit", character=character)
    if len(number) != LENGTH:
        message = f"An account number has 9 digits; this has {len(number)}."
        raise InvalidNumber(message, code="wrong_length", length=len(number))
    return number


def remainders(digits: NDArray[np.uint8]) -> NDArray[np.int16]:
    """Return the weighted sum of each row of nine digits, modulo 11."""
    total = np.zeros(len(digits), np.int16)
    for place, weight in enumerate(WEIGHTS):
        total += digits[:, place] * np.int16(weight)
    return total % np.int16(MODULUS)


def are_valid(numbers: NDArray[np.uint32 | np.int64]) -> NDArray[np.bool_]:
    """Return whether each number, given as an integer, passes the checksum."""
    weighted_sums = sum(
        (numbers // np.uint32(place_value) % 10) * weight
        for place_value, weight in zip(PLACE_VALUES, WEIGHTS, strict=True)
    )
    return np.asarray(weighted_sums % MODULUS == 0)


def numbers_of(characters: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Turn each row of ASCII digits into an integer. A row with a "?" gives nonsense."""
    numbers = np.zeros(len(characters), np.int64)
    for place, place_value in enumerate(PLACE_VALUES):
        numbers += (characters[:, place] - ord("0")) * place_value
    return numbers
