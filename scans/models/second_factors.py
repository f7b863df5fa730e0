"""A person's authenticator app, and the recovery codes that stand in for it."""

from __future__ import annotations

import hashlib
from base64 import b32encode
from urllib.parse import quote, urlencode

from django.db import models
from django_otp.models import Device, ThrottlingMixin
from django_otp.oath import TOTP

from scans.models.people import Person

ISSUER = "bankocr"


class SecondFactor(ThrottlingMixin, Device):  # type: ignore[misc]
    """One django-otp device that holds both a person's app key and their recovery codes.

    It replaces django-otp's own two devices, so that both kinds of code share one throttle, and so
    that `dumpdata scans` includes everybody's second factor.
    """

    user: models.OneToOneField[Person, Person] = models.OneToOneField(
        Person, models.PROTECT, related_name="second_factor"
    )
    # Setting these to None removes two fields of `Device` that are not needed.
    name = None
    confirmed = None
    key: models.CharField[str, str] = models.CharField(max_length=40)  # The key is in hexadecimal.
    # A step is the 30 seconds that one code belongs to. The step of the last accepted code is kept,
    # so that no code works twice. It is -1 until a code has been accepted.
    last_step: models.BigIntegerField[int, int] = models.BigIntegerField(default=-1)
    recovery_hashes = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"Second factor of {self.user}"

    @property
    def key_to_type(self) -> str:
        return b32encode(bytes.fromhex(self.key)).decode()

    def url_for_app(self, host: str) -> str:
        """Return the address that sets up an authenticator app.

        The label names the host, because an app may overwrite a key that has the same label.
        """
        # A label may have only one colon, which follows the issuer.
        host_without_colons = host.replace(":", " ")
        label = quote(f"{ISSUER}:{self.user.username} ({host_without_colons})")
        query = urlencode({"secret": self.key_to_type, "issuer": ISSUER})
        return f"otpauth://totp/{label}?{query}"

    def get_throttle_factor(self) -> int:
        return 1  # The wait after a wrong code is one second, and doubles each time.

    def hash_of(self, recovery_code: str) -> str:
        return hashlib.sha256(f"{self.key}{recovery_code}".encode()).hexdigest()

    def use_app_code(self, code: str) -> bool:
        """Return whether the code is right, and if so use it up. The caller saves the device."""
        totp = TOTP(bytes.fromhex(self.key))
        if not code.isdecimal():
            return False
        first_unused_step = self.last_step + 1
        # The tolerance also accepts the codes of the steps just before and after the present one.
        if not totp.verify(int(code), tolerance=1, min_t=first_unused_step):
            return False
        self.last_step = totp.t()
        return True

    def use_recovery_code(self, code: str) -> bool:
        """Return whether the code is right, and if so use it up. The caller saves the device."""
        code_hash = self.hash_of(code)
        if code_hash not in self.recovery_hashes:
            return False
        self.recovery_hashes.remove(code_hash)
        return True
