"""Picks the proxy for each request. Left to itself, httpx sends loopback to it, and fails on one it would never use."""

from collections.abc import Callable

import httpx
from socksio import SOCKSError


class ProxyChoosingTransport(httpx.BaseTransport):
    def __init__(self, proxy_for: Callable[[str], str | None], limits: httpx.Limits) -> None:
        self._proxy_for, self._limits = proxy_for, limits
        self._by_proxy: dict[str | None, httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy = self._proxy_for(str(request.url))
        try:
            return (self._by_proxy.get(proxy) or self._open(proxy)).handle_request(request)
        except SOCKSError as error:
            raise httpx.ProxyError("the proxy does not speak SOCKS5") from error
        except httpx.ConnectError as error:
            if proxy is None:
                raise
            raise httpx.ProxyError("no connection through the proxy that the environment names") from error

    def _open(self, proxy: str | None) -> httpx.HTTPTransport:
        try:
            opened = httpx.HTTPTransport(proxy=proxy, limits=self._limits)
        except (ValueError, httpx.InvalidURL):
            raise httpx.ProxyError("the proxy must be an http://, https:// or socks5:// URL") from None
        return self._by_proxy.setdefault(proxy, opened)
