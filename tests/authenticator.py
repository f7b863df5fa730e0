"""What a phone does, by RFC 6238 and without the desk's own library."""

import base64
import hmac
import time

from scans.staff import second_factor

STEP_SECONDS = 30


def code_for(key_to_type, steps_ahead=0):
    step = int(time.time()) // STEP_SECONDS + steps_ahead
    key = base64.b32decode(key_to_type.replace(" ", ""))
    digest = hmac.digest(key, step.to_bytes(8), "sha1")
    offset = digest[-1] & 0x0F
    number = int.from_bytes(digest[offset : offset + 4]) & 0x7FFFFFFF
    return f"{number % 10**6:06}"


class Phone:
    """A second factor that is set up for the person.

    Setting it up uses the present code, so `code` is the next one.
    """

    def __init__(self, person):
        new = second_factor.Secrets.new()
        self.key = new.factor_for(person).key_to_type
        self.recovery_codes = new.recovery_codes
        second_factor.set_up(person, new=new, code=code_for(self.key), may_replace=True)
        self.code = code_for(self.key, steps_ahead=1)
