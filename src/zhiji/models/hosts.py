"""How a host is reached: its address, its key's header, and the proxy that the environment names."""

import ipaddress
import urllib.request
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from zhiji.storage.forks import in_forked_child

if TYPE_CHECKING:
    import httpx


def endpoint(base_url: str, path: str) -> str:
    """Azure's base URL ends in ?api-version=, which has to stay last."""
    (base, _, version), (route, _, query) = base_url.partition("?"), path.partition("?")
    return f"{base.rstrip('/')}/{route}?{'&'.join(filter(None, [version, query]))}".removesuffix("?")


def authorization(key: str | None, base_url: str = "") -> dict[str, str]:
    """Azure's versioned API takes a key only in a header of its own, and a token only as a bearer."""
    if not key:
        return {}
    return {"Authorization": f"Bearer {key}"} | ({"api-key": key} if "api-version=" in base_url else {})


def is_loopback(url: str) -> bool:
    host = (urlsplit(url).hostname or "").rstrip(".")
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified  # Model servers print 0.0.0.0 as their address.
    return host.rpartition(".")[2] == "localhost"


def proxy_for(url: str) -> str | None:
    """By HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY. This machine is never reached through a proxy."""
    parts, proxies = urlsplit(url), urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or is_loopback(url) or urllib.request.proxy_bypass(parts.netloc):
        return None
    return proxy_url(proxy)


def proxy_url(proxy: str) -> str:
    """GNOME writes socks://, which httpx does not know."""
    return proxy.replace("socks://", "socks5://", 1) if "://" in proxy else f"http://{proxy}"


@cache
def http_client(*, reuses: bool = True) -> "httpx.Client":
    """A call that may be cancelled needs a connection of its own."""
    import httpx

    from zhiji.models.transport import ProxyChoosingTransport

    limits = httpx.Limits(max_connections=None, max_keepalive_connections=None if reuses else 0)
    return httpx.Client(transport=ProxyChoosingTransport(proxy_for, limits))


# On a connection shared with its parent, a child could read the other's reply.
in_forked_child(http_client, lambda cached: cached.cache_clear())


def fault_of(error: Exception) -> str:
    """Other errors' own words can quote a header, and so a key."""
    import httpx

    return str(error) if isinstance(error, httpx.ProxyError) else type(error).__name__
