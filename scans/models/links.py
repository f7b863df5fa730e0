"""The links of the hash chain, and the seals that name them.

A seal is a link's number followed by the start of its hash. People keep seals on paper and type
them in later. So a typed seal may have a label beside it, or letters that look like digits. Its
*gaps* (spaces or punctuation) may also differ from those of the printed seal.
"""

import re
import string

from django.db import models

from scans.lib.digits import to_half_width

# With this many digits of the hash, nobody can forge a chain that gives the same seal.
SEAL_DIGITS = 20

_LOOK_ALIKES = str.maketrans("oil", "011")
_GAP = r"[\W_]"
_LINK_NUMBER = "[0-9oil]{1,17}"
_HEX_DIGIT = "[0-9a-foil]"
_HASH_AS_PRINTED = rf"(?:{_GAP}+{_HEX_DIGIT}{{4}}){{5}}"  # These are five groups of four digits.
_HASH_WITHOUT_GAPS = rf"{_HEX_DIGIT}{{{SEAL_DIGITS}}}"
_HASH_WITH_ANY_GAPS = rf"(?:{_HEX_DIGIT}{_GAP}*){{{SEAL_DIGITS}}}"
_WORD_START = "(?<![0-9a-z])"
_WORD_END = "(?![0-9a-z])"
# Beside other words, a seal is found only if it is grouped as printed or has no gaps at all.
_SEAL_IN_TEXT = re.compile(
    rf"{_WORD_START}({_LINK_NUMBER})({_HASH_AS_PRINTED}|{_HASH_WITHOUT_GAPS}){_WORD_END}"
)
_SEAL_ALONE = re.compile(rf"({_LINK_NUMBER}){_GAP}+({_HASH_WITH_ANY_GAPS})")


def _plain_digits(typed: str) -> str:
    """Remove the gaps, and turn letters that look like digits into those digits."""
    return re.sub(_GAP, "", typed).translate(_LOOK_ALIKES)


def _without_one_character(text: str) -> list[str]:
    """Return every text that results from removing one character."""
    return [text[:index] + text[index + 1 :] for index in range(len(text))]


class Link(models.Model):
    """One link of the hash chain. Only `common.chain` writes one."""

    number = models.PositiveBigIntegerField(primary_key=True)
    format = models.PositiveSmallIntegerField(default=1)  # This says which columns were hashed.
    kind = models.CharField(max_length=10)
    # `kind` and `row` name the database row that the link seals. The row's id is not a foreign key,
    # so that the link outlasts a row that somebody deletes.
    row = models.PositiveBigIntegerField()
    # Erasing removes the salt, so that nobody can test a guess against the digest.
    salt = models.CharField(max_length=32, blank=True)
    # The digest covers the salt and the columns that can be erased.
    digest = models.CharField(max_length=64)
    # The hash covers the link before, the digest, and the columns that erasing leaves.
    hash = models.CharField(max_length=64)

    class Meta:
        indexes = [models.Index(fields=["kind", "row"], name="link_by_row")]

    def __str__(self) -> str:
        return self.seal

    @property
    def seal(self) -> str:
        """The link's number and the start of its hash, in groups of four.

        >>> Link(number=12, hash="0123456789abcdef" * 4).seal
        '12-0123-4567-89AB-CDEF-0123'
        """
        groups = re.findall("....", self.hash[:SEAL_DIGITS].upper())
        return "-".join([str(self.number), *groups])

    @property
    def is_replaced(self) -> bool:
        """Whether a later link seals the same row."""
        return Link.objects.filter(kind=self.kind, row=self.row, number__gt=self.number).exists()

    @classmethod
    def from_typed_seal(cls, typed: str) -> "Link | None":
        """Read a typed seal. Return an unsaved link with its number and the start of its hash.

        >>> Link.from_typed_seal("Seal: 12 O123 4567 89ab cdef 0l23.")
        <Link: 12-0123-4567-89AB-CDEF-0123>
        >>> Link.from_typed_seal("12-0123-4567-89AB-CDEF-012") is None
        True
        """
        text = to_half_width(typed).lower()
        found = _SEAL_IN_TEXT.search(text) or _SEAL_ALONE.fullmatch(text.strip())
        if not found:
            return None
        typed_number, typed_hash = found.groups()
        return cls(number=int(_plain_digits(typed_number)), hash=_plain_digits(typed_hash))

    @property
    def lacks_a_character(self) -> bool:
        """Whether this typed seal equals a stored seal with one character left out.

        `from_typed_seal` always takes `SEAL_DIGITS` digits for the hash, so the link's number comes
        out one digit short. The check therefore tries each link whose number has one digit more.
        """
        typed = self.seal.replace("-", "")
        number = str(self.number)
        longer_numbers = {
            int(number[:index] + digit + number[index:])
            for index in range(len(number) + 1)
            for digit in string.digits
        }
        for link in Link.objects.filter(number__in=longer_numbers):
            stored = link.seal.replace("-", "")
            if typed in _without_one_character(stored):
                return True
        return False
