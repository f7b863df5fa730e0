import re

from django.db import models

from scans.lib.digits import narrow

# Too many for anybody to find another record with the same seal.
SEAL_DIGITS = 20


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

        >>> Link.named_by("12 O123 4567 89ab cdef 0l23")
        <Link: 12-0123-4567-89AB-CDEF-0123>
        """
        plain = re.sub(r"[\W_]", "", narrow(typed)).lower().translate(str.maketrans("oil", "011"))
        found = re.fullmatch(f"([0-9]{{1,18}})([0-9a-f]{{{SEAL_DIGITS}}})", plain)
        return cls(number=int(found[1]), hash=found[2]) if found else None
