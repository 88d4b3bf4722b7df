"""Which sites may use the server, who may control it, and who the client behind a reverse proxy is."""

import ipaddress
import secrets
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from aiohttp import web
from yarl import URL

from flygo.protocol.errors import ApiError

IpAddress: TypeAlias = ipaddress.IPv4Address | ipaddress.IPv6Address
IpNetwork: TypeAlias = ipaddress.IPv4Network | ipaddress.IPv6Network


def _parse_address(text: str) -> IpAddress | None:
    try:
        address = ipaddress.ip_address(text.strip())
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _parse_origin(text: str) -> URL | None:
    try:
        return URL(text).origin()
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _parse_address(host)
    return address.is_loopback if address else host == "localhost"


def generate_token() -> str:
    return secrets.token_urlsafe(18)


@dataclass(frozen=True)
class AccessPolicy:
    host: str = "127.0.0.1"
    token: str | None = None
    """Required for control, if set."""
    public_url: URL | None = None
    trusted_proxies: Sequence[IpNetwork] = ()
    embedding_origins: Sequence[str] = ()

    @property
    def is_exposed(self) -> bool:
        """Whether clients on other machines can reach the server, directly or through a proxy."""
        return not is_loopback(self.host) or self.public_url is not None or bool(self.trusted_proxies)

    @property
    def path_prefix(self) -> str:
        """The sub-path of `public_url` without its final slash."""
        return self.public_url.path.rstrip("/") if self.public_url else ""

    def get_security_headers(self) -> dict[str, str]:
        frame_ancestors = " ".join(self.embedding_origins) or "'none'"
        return {
            "Content-Security-Policy": (
                "default-src 'self'; img-src 'self' blob: data:; style-src 'self' 'unsafe-inline'; "
                f"base-uri 'none'; frame-ancestors {frame_ancestors}"
            ),
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }

    def get_client_address(self, request: web.Request) -> str:
        """Return the last address in X-Forwarded-For that no trusted proxy has, since a client can forge the rest."""
        hops = [hop for value in request.headers.getall("X-Forwarded-For", ()) for hop in value.split(",")]
        address = request.remote or ""
        while hops and self._is_trusted(address):
            address = hops.pop().strip()
        return address

    def is_secure(self, request: web.Request) -> bool:
        """Whether the client's own connection uses TLS."""
        if self.public_url:
            return self.public_url.scheme == "https"
        return self._get_forwarded_header(request, "X-Forwarded-Proto") == "https"

    def check_site(self, request: web.Request) -> None:
        """Refuse pages of other sites, including those whose DNS name was rebound to this machine."""
        host = self._get_forwarded_header(request, "X-Forwarded-Host") or request.host
        url = _parse_origin(f"http://{host}")
        accepts_any_host = self.public_url is None and self._is_trusted(request.remote or "")
        if not (url and (accepts_any_host or self._is_own_host(url.host or ""))):
            message = "This is not the table's address. Open the link that flygo printed, or set its public URL."
            raise ApiError("forbidden", message)
        origin = request.headers.get("Origin")
        is_public_origin = self.public_url and origin and _parse_origin(origin) == self.public_url.origin()
        if origin is not None and origin.partition("://")[2] != host and not is_public_origin:
            raise ApiError("forbidden", "Pages of other sites may not use this table.")

    def may_control(self, request: web.Request) -> bool:
        offered = request.query.get("token") or request.headers.get("Authorization", "").removeprefix("Bearer ")
        return self.token is None or (offered.isascii() and secrets.compare_digest(offered, self.token))

    def check_control(self, request: web.Request) -> None:
        if not self.may_control(request):
            message = "You may only watch. To control the table, open the link with the token that flygo printed."
            raise ApiError("forbidden", message, "watch_only")

    def _is_trusted(self, text: str) -> bool:
        address = _parse_address(text)
        return address is not None and any(address in network for network in self.trusted_proxies)

    def _get_forwarded_header(self, request: web.Request, name: str) -> str:
        return request.headers.get(name, "").partition(",")[0] if self._is_trusted(request.remote or "") else ""

    def _is_own_host(self, name: str) -> bool:
        if is_loopback(name) or (self.public_url and name == self.public_url.host):
            return True
        machine = socket.gethostname().lower()
        own_names = (self.host.lower(), machine, f"{machine}.local")
        return not is_loopback(self.host) and (_parse_address(name) is not None or name in own_names)
