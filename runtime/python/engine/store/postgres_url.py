"""Reads a PostgreSQL URL, and the variables that stand in for its parts, as libpq does."""

import os
import re
from typing import NamedTuple
from urllib.parse import unquote

from ...tables import store as table

_URL = re.compile(
    r"postgres(?:ql)?://(?:(?P<user>[^:@/]*)(?::(?P<password>[^@/]*))?@)?"
    r"(?P<hosts>[^/?@]*)(?:/(?P<dbname>[^?]*))?(?:\?(?P<query>.*))?"
)
_HOST = re.compile(r"(?:\[(.*)\]|([^:]*))(?::([0-9]*))?")
_VARIABLES = dict(pair.split("=") for pair in table.URL_PARAMETERS)
_NUMBERS = ("connect_timeout", "keepalives", "keepalives_idle")


class Location(NamedTuple):
    """Where a database is, and how to connect to it."""

    servers: list[tuple[str, int]]
    """Each host or socket folder, with its port."""
    settings: dict[str, str]
    """The parameters that have a value, by libpq's names. `sslmode` always has one."""


def read_url(url: str) -> Location:
    """Raises a `ValueError` that quotes no password."""
    settings = {name: os.environ.get(variable, "") for name, variable in _VARIABLES.items()}
    settings |= {name: unquote(value) for name, value in _parameters(url) if value}
    settings = {name: value for name, value in settings.items() if value}
    is_system = settings.get("sslrootcert") == "system"
    mode = settings.setdefault("sslmode", "verify-full" if is_system else "prefer")
    for name, choices in (pair.split("=") for pair in table.URL_CHOICES):
        if name in settings and settings[name] not in choices.split(", "):
            raise ValueError(table.unknown_choice(name, choices))
    if settings.get("channel_binding") == "require" and not mode.startswith("verify"):
        settings["sslmode"] = "require"
    hosts = settings["host"].split(",") if "host" in settings else table.DEFAULT_HOSTS
    ports = [port or "5432" for port in settings.get("port", "").split(",")]
    ports *= len(hosts) if len(ports) == 1 else 1
    numbers = [*ports, *(settings.get(name, "0") for name in _NUMBERS)]
    if len(ports) != len(hosts) or not all(it.isdecimal() and int(it) < 2**16 for it in numbers):
        raise ValueError(table.INVALID_URL)
    return Location(list(zip(hosts, map(int, ports), strict=True)), settings)


def _parameters(url: str) -> list[tuple[str, str]]:
    parts = _URL.fullmatch(url)
    hosts = [_HOST.fullmatch(host) for host in parts["hosts"].split(",")] if parts else []
    if not parts or not all(hosts):
        raise ValueError(table.INVALID_URL)
    found = [(name, parts[name]) for name in ("user", "password", "dbname")]
    found.append(("host", ",".join(host[1] or host[2] or "" for host in hosts if host)))
    found.append(("port", ",".join(host[3] or "" for host in hosts if host)))
    for pair in filter(None, (parts["query"] or "").split("&")):
        name, _, value = ("sslmode=require" if pair == "ssl=true" else pair).partition("=")
        if name not in _VARIABLES and name not in table.IGNORED_URL_PARAMETERS:
            # Before an `@`, the name may be a piece of a password.
            is_name = "@" not in parts["query"]
            raise ValueError(table.unknown_parameter(name) if is_name else table.INVALID_URL)
        found.append((name, value))
    return found
