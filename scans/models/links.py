import re
import string

from django.db import models

from scans.lib.digits import narrow

# Too many for anybody to find another record with the same seal.
SEAL_DIGITS = 20

_LOOK_ALIKES = str.maketrans("oil", "011")
_GAP = r"[\W_]"
_NUMBER, _DIGIT = "[0-9oil]{1,17}", "[0-9a-foil]"
# As it is printed, or with no gaps at all, beside any label.
_IN_GROUPS = re.compile(
    rf"(?<![0-9a-z])({_NUMBER})((?:{_GAP}+{_DIGIT}{{4}}){{5}}|{_DIGIT}{{{SEAL_DIGITS}}})(?![0-9a-z])"
)
_IN_ANY_GROUPS = re.compile(rf"({_NUMBER}){_GAP}+((?:{_DIGIT}{_GAP}*){{{SEAL_DIGITS}}})")


class Link(models.Model):
    """One link of the hash chain. Only `common.chain` writes one."""

    number = models.PositiveBigIntegerField(primary_key=True)
    format = models.PositiveSmallIntegerField(default=1)  # It says which columns were hashed.
    kind = models.CharField(max_length=10)
    # No foreign key, so that the link outlasts a row that somebody deletes.
    row = models.PositiveBigIntegerField()
    # Erasing takes it away, so that nobody can test a guess against the digest.
    salt = models.CharField(max_length=32, blank=True)
    digest = models.CharField(max_length=64)  # Of the salt, and of what can be erased.
    hash = models.CharField(max_length=64)  # Of the link before, the digest, and what stays.

    class Meta:
        indexes = [models.Index(fields=["kind", "row"], name="link_by_row")]

    def __str__(self) -> str:
        return self.seal

    @property
    def seal(self) -> str:
        """
        >>> Link(number=12, hash="0123456789abcdef" * 4).seal
        '12-0123-4567-89AB-CDEF-0123'
        """
        groups = re.findall("....", self.hash[:SEAL_DIGITS].upper())
        return "-".join([str(self.number), *groups])

    @property
    def is_replaced(self) -> bool:
        return Link.objects.filter(kind=self.kind, row=self.row, number__gt=self.number).exists()

    @classmethod
    def named_by(cls, typed: str) -> "Link | None":
        """As much of a link as its seal tells, however that was copied from paper.

        >>> Link.named_by("Seal: 12 O123 4567 89ab cdef 0l23.")
        <Link: 12-0123-4567-89AB-CDEF-0123>
        >>> Link.named_by("12-0123-4567-89AB-CDEF-012") is None
        True
        """
        text = narrow(typed).lower()
        found = _IN_GROUPS.search(text) or _IN_ANY_GROUPS.fullmatch(text.strip())
        if not found:
            return None
        number, digits = (re.sub(_GAP, "", each).translate(_LOOK_ALIKES) for each in found.groups())
        return cls(number=int(number), hash=digits)

    @property
    def lacks_a_character(self) -> bool:
        """Whether this is a stored seal with one character left out, which moves the number."""
        typed = self.seal.replace("-", "")
        number = str(self.number)
        numbers = {
            int(number[:at] + digit + number[at:])
            for at in range(len(number) + 1)
            for digit in string.digits
        }
        for link in Link.objects.filter(number__in=numbers):
            whole = link.seal.replace("-", "")
            if any(whole[:at] + whole[at + 1 :] == typed for at in range(len(whole))):
                return True
        return False
