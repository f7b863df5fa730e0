"""System checks for settings that can be read but are probably not what was meant."""

import difflib
import os
from typing import Any

from django.core import checks

from bankocr_site.environment import OIDC_NAMES

KNOWN = [
    f"BANKOCR_{name}"
    for name in ("DATA_DIR", "IDLE_MINUTES", "LANGUAGE", "PROXY", "SECRET_KEY", "TIME_ZONE", "URL")
] + OIDC_NAMES


def check_names(**options: Any) -> list[checks.CheckMessage]:
    return [
        checks.Warning(
            f"{name} is not a setting, so it has no effect.",
            hint=f"Did you mean {difflib.get_close_matches(name, KNOWN, 1, 0)[0]}?",
            id="bankocr.W001",
        )
        for name in os.environ
        if name.startswith("BANKOCR_") and name not in KNOWN
    ]
