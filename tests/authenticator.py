"""What a phone does, by RFC 6238 and without the desk's own library."""

import base64
import hmac
import time

from scans.staff import second_factor


def code_for(key_to_type, steps_ahead=0):
    step = int(time.time()) // 30 + steps_ahead
    digest = hmac.digest(base64.b32decode(key_to_type.replace(" ", "")), step.to_bytes(8), "sha1")
    number = int.from_bytes(digest[digest[-1] & 15 :][:4]) & 0x7FFFFFFF
    return f"{number % 10**6:06}"


class Phone:
    """Setting up uses the present code, so `code` is the next one."""

    def __init__(self, person):
        new = second_factor.Secrets.new()
        self.key, self.recovery_codes = new.factor_for(person).key_to_type, new.recovery_codes
        second_factor.set_up(person, new=new, code=code_for(self.key), may_replace=True)
        self.code = code_for(self.key, 1)
