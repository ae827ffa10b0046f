"""Calls the chat model for the proxy.

At 64 streams, relaying a reply of 100 chunks took 2 ms of CPU with aiohttp and 6 ms or more with httpx. The difference
is a fifth of the 20 ms that a turn may take, at 100 turns a second on two cores.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import aiohttp
import httpx
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError
from cachetools import TTLCache
from fastapi import Response

from zhiji.client import Zhiji
from zhiji.models.chat import ChatModel
from zhiji.models.hosts import authorization, endpoint, proxy_for
from zhiji.server.errors import MODEL_FAILED, error_response

UNREACHABLE = (aiohttp.ClientError, TimeoutError, ProxyError, ProxyConnectionError, ProxyTimeoutError)
REFUSED = (400, 404, 422)
NO_ROUTE = (404, 405, 501)

_PASSED_HEADERS = (b"content-type", b"retry-after", b"x-request-id", b"x-ratelimit-", b"x-should-retry")
_ANTHROPIC_HEADERS = (b"request-id", b"anthropic-ratelimit-")
_CONNECT_SECONDS = 15
_SILENCE_SECONDS = 600
# Shorter than the five seconds after which many model servers drop an idle connection.
_IDLE_SECONDS = 4
_KNOWN_ROUTES = 256
_RECHECK_SECONDS = 600

Route = tuple[str, str, str]  # a base URL, a path and a model


class Upstream:
    def __init__(self, z: Zhiji) -> None:
        self.may_translate, self._always_translates = z.settings.translate != "never", z.settings.translate == "always"
        self._lacking: TTLCache[Route, bool] = TTLCache(_KNOWN_ROUTES, _RECHECK_SECONDS)
        wordings = z.resources.load("server/hosts.toml", dict[str, list[str]])["unknown_model"]
        self._unknown_model = re.compile("|".join(wordings), re.IGNORECASE)
        self._proxy_for = lru_cache(maxsize=8)(proxy_for)  # Reading the environment is slow.
        self._sessions: dict[str | None, aiohttp.ClientSession] = {None: _session_through(None)}

    async def send(
        self, model: ChatModel, method: str, path: str, body: bytes = b"", headers: Mapping[str, str] | None = None
    ) -> aiohttp.ClientResponse:
        """The client's own headers stay behind: they hold its key and the person's id."""
        usual = {"Content-Type": "application/json", "Accept-Encoding": "identity"} | authorization(
            model.key, model.url
        )
        proxy = self._proxy_for(model.url)
        socks = proxy if proxy and proxy.startswith("socks") else None
        if socks not in self._sessions:
            self._sessions[socks] = _session_through(socks)
        return await self._sessions[socks].request(
            method,
            endpoint(model.url, path),
            data=body or None,
            headers=usual | dict(headers or {}),
            proxy=None if socks else proxy,
            allow_redirects=False,
        )

    def is_unknown_model(self, complaint: str) -> bool:
        return bool(self._unknown_model.search(complaint))

    def lacks_route(self, route: Route) -> bool:
        return self._always_translates or route in self._lacking

    def note_lacking(self, route: Route) -> None:
        self._lacking.setdefault(route, True)

    async def aclose(self) -> None:
        for session in self._sessions.values():
            await session.close()


def _session_through(socks: str | None) -> aiohttp.ClientSession:
    """aiohttp takes an HTTP proxy with each request, but SOCKS only in its connector."""
    options: dict[str, Any] = {"limit": 0, "keepalive_timeout": _IDLE_SECONDS, "ssl": httpx.create_ssl_context()}
    try:
        url = socks and socks.replace("socks5h://", "socks5://", 1)
        connector = ProxyConnector.from_url(url, rdns=True, **options) if url else aiohttp.TCPConnector(**options)
    except ValueError:
        raise aiohttp.InvalidURL("the SOCKS proxy") from None
    return aiohttp.ClientSession(
        connector=connector,
        timeout=aiohttp.ClientTimeout(connect=_CONNECT_SECONDS, sock_read=_SILENCE_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
    )


async def whole_response(response: aiohttp.ClientResponse, model: ChatModel) -> Response:
    content = await response.read()
    if not response.ok:
        content = model.without_key(content.decode("latin-1")).encode("latin-1")
    whole = Response(content, response.status)
    whole.raw_headers += passed_headers(response)
    return whole


def passed_headers(response: aiohttp.ClientResponse) -> list[tuple[bytes, bytes]]:
    passed = (*_PASSED_HEADERS, *_ANTHROPIC_HEADERS)
    return [(name.lower(), value) for name, value in response.raw_headers if name.lower().startswith(passed)]


def why_unreachable(error: Exception) -> str:
    return f"The connection to the chat model failed ({type(error).__name__}). Check it with `zhiji doctor`."


def unreachable(error: Exception, path: str = "") -> Response:
    status = 504 if isinstance(error, TimeoutError) else 502
    return error_response(status, MODEL_FAILED, why_unreachable(error), path=path)
