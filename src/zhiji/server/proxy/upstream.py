"""Calls the chat model for the proxy.

At 64 streams, relaying a reply of 100 chunks took 2 ms of CPU with aiohttp and 6 ms or more with httpx. The difference
is a fifth of the 20 ms that a turn may take, at 100 turns a second on two cores.
"""

import re
import urllib.request
from functools import lru_cache
from urllib.parse import urlsplit

import aiohttp
import httpx
from fastapi import Response

from zhiji.models.chat import ChatModel, authorization
from zhiji.resources import Resources
from zhiji.server.errors import error_response

UNREACHABLE = (aiohttp.ClientError, TimeoutError)

_CONNECT_SECONDS = 15
_SILENCE_SECONDS = 600
# Shorter than the five seconds after which many model servers drop an idle connection.
_IDLE_SECONDS = 4


class Upstream:
    def __init__(self, resources: Resources) -> None:
        wordings = resources.load("server/hosts.toml", dict[str, list[str]])["unknown_model"]
        self._unknown_model = re.compile("|".join(wordings), re.IGNORECASE)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS, ssl=httpx.create_ssl_context()),
            timeout=aiohttp.ClientTimeout(connect=_CONNECT_SECONDS, sock_read=_SILENCE_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def send(self, model: ChatModel, path: str, body: bytes | None = None) -> aiohttp.ClientResponse:
        """None of the client's headers goes along: they hold its key and the person's id."""
        return await self._session.request(
            "POST" if body else "GET",
            f"{model.url}/{path}",
            data=body,
            headers={"Content-Type": "application/json", "Accept-Encoding": "identity", **authorization(model.key)},
            proxy=_proxy_for(model.url),
            allow_redirects=False,
        )

    async def lacks_model(self, response: aiohttp.ClientResponse) -> bool:
        if response.status not in (400, 404, 422):
            return False
        return bool(self._unknown_model.search((await response.read()).decode(errors="replace")))

    async def aclose(self) -> None:
        await self._session.close()


@lru_cache(maxsize=8)
def _proxy_for(url: str) -> str | None:
    """HTTPS_PROXY and NO_PROXY, looked up once: aiohttp's `trust_env` would do it in a thread on every request."""
    parts = urlsplit(url)
    proxies = {} if urllib.request.proxy_bypass(parts.netloc) else urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    return proxy if proxy is None or "://" in proxy else f"http://{proxy}"


def unreachable(error: Exception) -> Response:
    message = f"The connection to the chat model failed ({type(error).__name__}). Check it with `zhiji doctor`."
    return error_response(504 if isinstance(error, TimeoutError) else 502, "chat_model_failed", message)
