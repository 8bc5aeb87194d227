"""Who may use the server: the address that it binds, the names that it answers to, and its token."""

from __future__ import annotations

import hmac
import ipaddress
import re
import socket
from dataclasses import dataclass

from fastapi import HTTPException, Request

from factspan.errors import FactspanError

_TOKEN = re.compile(r"[!-~]{8,}")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d+)?")


@dataclass(frozen=True)
class Access:
    address: str = "127.0.0.1"
    token: str | None = None
    names: tuple[str, ...] = ()
    """Further names by which clients reach the server, such as a proxy's."""

    def __post_init__(self) -> None:
        if self.token is None and (self.names or not _is_loopback(self.address)):
            exposed = f"--allow-host {self.names[0]}" if self.names else f"--host {self.address}"
            raise FactspanError(
                f"{exposed} lets other machines read the index, so it needs a token; "
                "set FACTSPAN_TOKEN or give --token."
            )
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise FactspanError("The token is too easy to guess or to garble; give 8 or more ASCII signs.")
        for name in self.names:
            if not _name_in(name):
                raise FactspanError(f"--allow-host {name} is not a host; give a name like qa.example.org.")

    def answers_to(self, host: str) -> bool:
        """A stranger can point a name of theirs at this machine, but not a numeric address."""
        name = _name_in(host)
        if not name:
            return False
        if _is_loopback(name) or name in map(_name_in, self.names):
            return True
        own = (self.address.lower(), socket.gethostname().lower())
        return not _is_loopback(self.address) and (name in own or _numeric(name) is not None)

    def check_sender(self, request: Request) -> None:
        """Refuse what another site's page makes a visitor's browser send."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self.answers_to(host):
            raise HTTPException(
                400, "The Host header is not this server's; allow the name with --allow-host."
            )
        if origin is not None and origin.lower().partition("://")[2] != host.lower():
            raise HTTPException(403, "The Origin header is another site's; use this server's own page.")

    def check_token(self, given: str) -> None:
        if self.token and not hmac.compare_digest(given.encode(), self.token.encode()):
            raise HTTPException(
                401,
                "The token is missing or wrong; send the header `Authorization: Bearer TOKEN`.",
                {"WWW-Authenticate": "Bearer"},
            )


def _name_in(host: str) -> str | None:
    match = _HOST.fullmatch(host.lower())
    return (match[1] or match[2]) if match else None


def _numeric(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _numeric(name)
    return address.is_loopback if address else name.lower() == "localhost"
