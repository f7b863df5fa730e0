"""System checks for settings that can be read but are probably not what was meant."""

import difflib
import os
from typing import Any

from django.core import checks

from bankocr_site.environment import OIDC_NAMES

KNOWN_NAMES = [
    "BANKOCR_DATA_DIR",
    "BANKOCR_IDLE_MINUTES",
    "BANKOCR_LANGUAGE",
    "BANKOCR_PROXY",
    "BANKOCR_SECRET_KEY",
    "BANKOCR_TIME_ZONE",
    "BANKOCR_URL",
    *OIDC_NAMES,
]


def check_names(**options: Any) -> list[checks.CheckMessage]:
    """Warn of each BANKOCR_ variable in the environment that is not a setting."""
    return [
        checks.Warning(
            f"{name} is not a setting, so it has no effect.",
            hint=f"Did you mean {_closest_known_name(name)}?",
            id="bankocr.W001",
        )
        for name in os.environ
        if name.startswith("BANKOCR_") and name not in KNOWN_NAMES
    ]


def _closest_known_name(name: str) -> str:
    return difflib.get_close_matches(name, KNOWN_NAMES, n=1, cutoff=0)[0]
