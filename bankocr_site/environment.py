"""Read the settings from the environment. A wrong setting stops the program, with a hint."""

import ipaddress
import os
import re
import secrets
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo

import dj_database_url
import platformdirs
import tzlocal
from django.core.exceptions import ImproperlyConfigured

from bankocr_site import sqlite
from scans.lib import files
from scans.lib.oidc import Provider

REQUIRED_OIDC_NAMES = [
    "BANKOCR_OIDC_ISSUER",
    "BANKOCR_OIDC_CLIENT_ID",
    "BANKOCR_OIDC_CLIENT_SECRET",
    "BANKOCR_OIDC_ROLES",
]
OIDC_NAMES = [*REQUIRED_OIDC_NAMES, "BANKOCR_OIDC_GROUPS_CLAIM", "BANKOCR_OIDC_SCOPES"]
# The roles are repeated here, because no model can be imported while the settings load.
ROLES = ("reviewer", "approver", "auditor", "admin")
MIN_SECRET_KEY_LENGTH = 50
DEFAULT_IDLE_MINUTES = 30
IDLE_SECONDS_LIMIT = 100_000_000
# A firewall may silently drop an idle connection. Without these options, the next query would hang.
POSTGRESQL_OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": 30,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,  # This timeout is in milliseconds.
}


def _stop(name: str, fault: str, hint: str) -> NoReturn:
    raise ImproperlyConfigured(f"{name} {fault}\nHint: {hint}")


def _named_data_dir() -> Path:
    name = os.environ.get("BANKOCR_DATA_DIR")
    if not name:
        name = platformdirs.user_data_dir("bankocr", appauthor=False)
    return Path(name).expanduser().absolute()


def require_database_file() -> None:
    """Stop if the desk is to be on SQLite and its file is missing.

    Call this before the settings are loaded. Loading them creates the data folder, even if the
    folder's name is mistyped.
    """
    config = database(_named_data_dir())
    if config["ENGINE"].endswith(".sqlite3") and not os.path.exists(config["NAME"]):
        hint = "check BANKOCR_DATA_DIR and DATABASE_URL."
        _stop("There is no desk in", f"{config['NAME']}.", hint)


def data_dir() -> Path:
    """Return the data folder. A new or empty one is made private to its owner."""
    folder = _named_data_dir()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        is_empty = not any(folder.iterdir())
        if is_empty:
            folder.chmod(0o700)
    except OSError as error:
        _stop("BANKOCR_DATA_DIR", f"cannot be used: {error}.", "name a folder of your own.")
    return folder


def secret_key(folder: Path) -> str:
    """Return the key from the environment, or else from a file that the first start writes."""
    if key := os.environ.get("BANKOCR_SECRET_KEY"):
        if len(key) < MIN_SECRET_KEY_LENGTH:
            hint = f"use at least {MIN_SECRET_KEY_LENGTH} random characters."
            _stop("BANKOCR_SECRET_KEY", "is too short.", hint)
        return key
    path = folder / "secret-key"
    try:
        with files.locked(folder / "secret-key.lock"):
            if not path.exists():
                files.stage(path, secrets.token_urlsafe(48).encode(), mode=0o600)
                files.publish(path)
                files.give_to_folders_owner(path)
        return path.read_text().strip()
    except OSError as error:
        _stop("BANKOCR_DATA_DIR", f"cannot be used: {error}.", "name a folder of your own.")


def database(folder: Path) -> dict[str, Any]:
    """Return Django's settings for DATABASE_URL, or else for an SQLite file in the folder."""
    hint = "write postgres://USER:PASSWORD@HOST/NAME, or unset it to use SQLite."
    config: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3"}
    if url := os.environ.get("DATABASE_URL"):
        try:
            config = dict(dj_database_url.parse(url))
        except ValueError:
            _stop("DATABASE_URL", "is not a database address.", hint)
    if config["ENGINE"].endswith(".sqlite3"):
        config.setdefault("NAME", str(folder / "bankocr.sqlite3"))
        if config["NAME"] == ":memory:":
            _stop("DATABASE_URL", "names no file, so nothing would be kept.", hint)
        config["OPTIONS"] = sqlite.options()
    elif not config["ENGINE"].endswith(".postgresql") or not config["NAME"]:
        _stop("DATABASE_URL", "names neither a PostgreSQL database nor an SQLite file.", hint)
    elif not find_spec("psycopg"):
        _stop("DATABASE_URL", "needs the PostgreSQL driver.", 'pip install ".[postgres]"')
    else:
        # The driver reads only ISO dates, whatever style the server prefers.
        os.environ["PGDATESTYLE"] = "ISO"
        config["OPTIONS"] = POSTGRESQL_OPTIONS | config.get("OPTIONS", {})
    return config | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


def public_url() -> SplitResult | None:
    text = os.environ.get("BANKOCR_URL")
    if not text:
        return None
    with suppress(ValueError):
        url = urlsplit(text)
        if url.scheme in ("http", "https") and url.hostname and url.path in ("", "/"):
            return url
    _stop("BANKOCR_URL", "is not an address without a path.", "write https://cheques.bank.example")


def proxy(default: str | None) -> str | None:
    """Return the IP address of the proxy whose forwarding headers are trusted."""
    address = os.environ.get("BANKOCR_PROXY")
    if not address:
        return default
    try:
        return str(ipaddress.ip_address(address))
    except ValueError:
        _stop("BANKOCR_PROXY", "is not an IP address.", "give the proxy's, such as 127.0.0.1.")


def sign_on_provider() -> Provider | None:
    values = {name: os.environ.get(name, "").strip() for name in OIDC_NAMES}
    is_sign_on_wanted = any(values.values())
    if not is_sign_on_wanted:
        return None
    if missing := [name for name in REQUIRED_OIDC_NAMES if not values[name]]:
        hint = f"set {', '.join(missing)}, or unset the other BANKOCR_OIDC settings."
        _stop("Single sign-on", "is only half set.", hint)
    return Provider(
        issuer=_issuer(values["BANKOCR_OIDC_ISSUER"]),
        client_id=values["BANKOCR_OIDC_CLIENT_ID"],
        client_secret=values["BANKOCR_OIDC_CLIENT_SECRET"],
        roles=_roles_by_group(values["BANKOCR_OIDC_ROLES"]),
        groups_claim=values["BANKOCR_OIDC_GROUPS_CLAIM"] or "groups",
        scopes=values["BANKOCR_OIDC_SCOPES"].replace(",", " "),
    )


def _issuer(text: str) -> str:
    with suppress(ValueError):
        url = urlsplit(text)
        is_local_http = url.scheme == "http" and url.hostname in ("localhost", "127.0.0.1", "::1")
        is_secure = url.scheme == "https" or is_local_http
        if is_secure and url.hostname and "/.well-known" not in url.path:
            return text.rstrip("/")
    hint = "write the provider's issuer, such as https://login.bank.example, without /.well-known."
    _stop("BANKOCR_OIDC_ISSUER", "is not an issuer's HTTPS address.", hint)


def _roles_by_group(text: str) -> dict[str, str]:
    roles: dict[str, str] = {}
    for pair in text.rstrip(",").split(","):
        group, _, role = (part.strip() for part in pair.rpartition("="))
        has_another_role = group in roles and roles[group] != role
        if not group or role not in ROLES or has_another_role:
            hint = f"write GROUP=ROLE,GROUP=ROLE. Each group has one of {', '.join(ROLES)}."
            _stop("BANKOCR_OIDC_ROLES", f"cannot be read at “{pair.strip()}”.", hint)
        roles[group] = role
    return roles


def language(offered: list[str]) -> str:
    """Return the offered code that matches BANKOCR_LANGUAGE. The default is the first code.

    Each language is offered in one variant, so "zh", "zh-CN" and "zh_Hans" all mean the same.
    """
    wanted = os.environ.get("BANKOCR_LANGUAGE") or offered[0]
    wanted_language = re.split("[-_]", wanted.strip().lower())[0]
    for code in offered:
        if code.split("-")[0] == wanted_language:
            return code
    _stop("BANKOCR_LANGUAGE", "is not a language of the desk.", f"set {' or '.join(offered)}.")


def time_zone() -> str:
    try:
        name = os.environ.get("BANKOCR_TIME_ZONE") or tzlocal.get_localzone_name()
        return ZoneInfo(name).key
    except (KeyError, ValueError, TypeError, OSError):
        _stop("BANKOCR_TIME_ZONE", "is not a known time zone.", "set one like Europe/Berlin.")


def idle_seconds() -> int:
    """Return how long somebody may do nothing before they are signed out."""
    with suppress(ValueError, OverflowError):
        minutes = float(os.environ.get("BANKOCR_IDLE_MINUTES") or DEFAULT_IDLE_MINUTES)
        seconds = round(60 * minutes)
        if 0 < seconds < IDLE_SECONDS_LIMIT:
            return seconds
    hint = f"the default is {DEFAULT_IDLE_MINUTES}."
    _stop("BANKOCR_IDLE_MINUTES", "is not a number above 0.", hint)
