"""Which `Host` and `Origin` headers the server answers."""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

# How a container names the machine that it runs on. No public name ends in `.internal`.
_OWN_NAMES = {"localhost", "host.docker.internal", "host.containers.internal"}


def _hostname(address: str) -> str:
    """Of a URL, or of a name with or without a port."""
    try:
        return (urlsplit(address if "://" in address else f"//{address}").hostname or "").rstrip(".")
    except ValueError:
        return ""


def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"


def is_desktop_app(origin: str) -> bool:
    """Electron, Tauri and extensions send origins that no web page can have."""
    return not origin.lower().startswith(("http://", "https://")) or _hostname(origin) == "tauri.localhost"


class Origins:
    def __init__(self, bound_to: str, allowed_hosts: Sequence[str]) -> None:
        self._listed = {_hostname(host.strip()) for host in allowed_hosts} - {""}
        self._names = _OWN_NAMES | self._listed | {bound_to.lower()}
        self._is_exposed = not is_loopback(bound_to)
        if self._is_exposed:
            machine = socket.gethostname().lower()
            self._names |= {machine, f"{machine}.local"}

    def serves(self, host: str) -> bool:
        """A page that rebinds its DNS name to this machine still sends that name, and a public name has a dot."""
        name = _hostname(host)
        if name in self._names or is_loopback(name) or "*" in self._listed:
            return True
        return self._is_exposed and bool(name) and ("." not in name or _address(name) is not None)

    def trusts(self, origin: str, host: str) -> bool:
        """Whether a web page is the server's own, or on a host that the operator listed."""
        return origin.partition("://")[2].lower() == host.lower() or _hostname(origin) in self._listed - {"*"}
