"""Read the settings from the environment. A wrong one stops the start, with a hint."""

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

OIDC_NAMES = [
    f"BANKOCR_OIDC_{name}"
    for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET", "ROLES", "GROUPS_CLAIM", "SCOPES")
]
ROLES = ("reviewer", "approver", "auditor", "admin")  # No model can be imported yet.
# A firewall may drop an idle connection in silence, and a query on it would then hang.
POSTGRESQL_OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": 30,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,  # Milliseconds.
}


def _stop(name: str, fault: str, hint: str) -> NoReturn:
    raise ImproperlyConfigured(f"{name} {fault}\nHint: {hint}")


def _named_data_dir() -> Path:
    named = os.environ.get("BANKOCR_DATA_DIR")
    return Path(named or platformdirs.user_data_dir("bankocr", False)).expanduser().absolute()


def require_database_file() -> None:
    """Stop before the settings are loaded, which would make a mistyped data folder."""
    config = database(_named_data_dir())
    if config["ENGINE"].endswith(".sqlite3") and not os.path.exists(config["NAME"]):
        hint = "check BANKOCR_DATA_DIR and DATABASE_URL."
        _stop("There is no desk in", f"{config['NAME']}.", hint)


def data_dir() -> Path:
    folder = _named_data_dir()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            folder.chmod(0o700)
    except OSError as error:
        _stop("BANKOCR_DATA_DIR", f"cannot be used: {error}.", "name a folder of your own.")
    return folder


def secret_key(folder: Path) -> str:
    if key := os.environ.get("BANKOCR_SECRET_KEY"):
        if len(key) < 50:
            _stop("BANKOCR_SECRET_KEY", "is too short.", "use at least 50 random characters.")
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
    hint = "write postgres://USER:PASSWORD@HOST/NAME, or unset it to use SQLite."
    config: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3"}
    if url := os.environ.get("DATABASE_URL"):
        try:
            config = dict(dj_database_url.parse(url))
        except ValueError:
            _stop("DATABASE_URL", "is not a database address.", hint)
    if config["ENGINE"].endswith(".sqlite3"):
        if config.setdefault("NAME", str(folder / "bankocr.sqlite3")) == ":memory:":
            _stop("DATABASE_URL", "names no file, so nothing would be kept.", hint)
        config["OPTIONS"] = sqlite.options()
    elif not config["ENGINE"].endswith(".postgresql") or not config["NAME"]:
        _stop("DATABASE_URL", "names neither a PostgreSQL database nor an SQLite file.", hint)
    elif not find_spec("psycopg"):
        _stop("DATABASE_URL", "needs the PostgreSQL driver.", 'pip install ".[postgres]"')
    else:
        os.environ["PGDATESTYLE"] = "ISO"  # The driver reads no other, whatever the server prefers.
        config["OPTIONS"] = POSTGRESQL_OPTIONS | config.get("OPTIONS", {})
    return config | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


def public_url() -> SplitResult | None:
    if not (text := os.environ.get("BANKOCR_URL")):
        return None
    with suppress(ValueError):
        url = urlsplit(text)
        if url.scheme in ("http", "https") and url.hostname and url.path in ("", "/"):
            return url
    _stop("BANKOCR_URL", "is not an address without a path.", "write https://cheques.bank.example")


def proxy(default: str | None) -> str | None:
    if not (address := os.environ.get("BANKOCR_PROXY")):
        return default
    try:
        return str(ipaddress.ip_address(address))
    except ValueError:
        _stop("BANKOCR_PROXY", "is not an IP address.", "give the proxy's, such as 127.0.0.1.")


def sign_on_provider() -> Provider | None:
    values = {name: os.environ.get(name, "").strip() for name in OIDC_NAMES}
    if not any(values.values()):
        return None
    issuer, client_id, secret, roles, groups_claim, scopes = values.values()
    if missing := [name for name in OIDC_NAMES[:4] if not values[name]]:
        hint = f"set {', '.join(missing)}, or unset the other BANKOCR_OIDC settings."
        _stop("Single sign-on", "is only half set.", hint)
    asked = groups_claim or "groups", scopes.replace(",", " ")
    return Provider(_issuer(issuer), client_id, secret, _roles(roles), *asked)


def _issuer(text: str) -> str:
    with suppress(ValueError):
        url = urlsplit(text)
        is_local = url.scheme == "http" and url.hostname in ("localhost", "127.0.0.1", "::1")
        if (url.scheme == "https" or is_local) and url.hostname and "/.well-known" not in url.path:
            return text.rstrip("/")
    hint = "write the provider's issuer, such as https://login.bank.example, without /.well-known."
    _stop("BANKOCR_OIDC_ISSUER", "is not an issuer's HTTPS address.", hint)


def _roles(text: str) -> dict[str, str]:
    roles: dict[str, str] = {}
    for pair in text.rstrip(",").split(","):
        group, _, role = (part.strip() for part in pair.rpartition("="))
        if not group or role not in ROLES or roles.setdefault(group, role) != role:
            hint = f"write GROUP=ROLE,GROUP=ROLE. Each group has one of {', '.join(ROLES)}."
            _stop("BANKOCR_OIDC_ROLES", f"cannot be read at “{pair.strip()}”.", hint)
    return roles


def language(offered: list[str]) -> str:
    """Such as "zh", "zh-CN" or "zh_Hans". Each language is offered in one variant."""
    wanted = os.environ.get("BANKOCR_LANGUAGE") or offered[0]
    for code in offered:
        if code.split("-")[0] == re.split("[-_]", wanted.strip().lower())[0]:
            return code
    _stop("BANKOCR_LANGUAGE", "is not a language of the desk.", f"set {' or '.join(offered)}.")


def time_zone() -> str:
    try:
        return ZoneInfo(os.environ.get("BANKOCR_TIME_ZONE") or tzlocal.get_localzone_name()).key
    except (KeyError, ValueError, TypeError, OSError):
        _stop("BANKOCR_TIME_ZONE", "is not a known time zone.", "set one like Europe/Berlin.")


def idle_seconds() -> int:
    with suppress(ValueError, OverflowError):
        if 0 < (seconds := round(60 * float(os.environ.get("BANKOCR_IDLE_MINUTES") or 30))) < 1e8:
            return seconds
    _stop("BANKOCR_IDLE_MINUTES", "is not a number above 0.", "the default is 30.")
