"""Gets a chat request answered: in its own API where the upstream speaks that, and otherwise as chat completions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from http import HTTPStatus

import aiohttp

from zhiji.models.chat import ChatModel
from zhiji.server.proxy.apis import CHAT, Api, TranslatableApi
from zhiji.server.proxy.request import Body, encode
from zhiji.server.proxy.translation import chat_request
from zhiji.server.proxy.translation.translator import Translator
from zhiji.server.proxy.upstream import NO_ROUTE, REFUSED, Upstream

# The name under which clients ask for the server's default model.
PLACEHOLDER = "zhiji"


def with_default_model(body: Body, model: ChatModel) -> Body:
    if body.get("model") not in (None, "", PLACEHOLDER):
        return body
    others = {name: value for name, value in body.items() if name != "model"}
    return others | ({"model": model.name} if model.name else {})


@dataclass
class Call:
    """`send` sets `translator` when its response is a chat completion that the client did not ask for."""

    upstream: Upstream
    model: ChatModel
    api: Api
    body: Body
    encoded: bytes
    headers: Mapping[str, str]
    query: str
    translator: Translator | None = None
    used_default_model: bool = False

    async def send(self) -> aiohttp.ClientResponse:
        api, body, upstream = self.api, self.body, self.upstream
        if not isinstance(api, TranslatableApi) or not upstream.may_translate:
            return await self._send_own()
        route = (self.model.url, api.path, str(body.get("model")))  # A gateway may differ from model to model.
        is_hosted = api.needs_upstream_state(body)
        if is_hosted or not upstream.lacks_route(route):
            response = await self._send_own()
            if is_hosted or response.status not in NO_ROUTE:
                return response
            response.release()
        with chat_request.translating():
            chat = api.to_chat(body)
        self.translator = Translator(api.writer(body), self.model)
        response = await self._send(CHAT.path, chat, chat_request.mended)
        if response.status == HTTPStatus.OK:
            upstream.note_lacking(route)
        return response

    async def _send_own(self) -> aiohttp.ClientResponse:
        path = f"{self.api.path}?{self.query}" if self.query and self.api is not CHAT else self.api.path
        return await self._send(
            path, self.body, self.api.mended, self.api.upstream_headers(self.headers, self.model.key)
        )

    async def _send(
        self,
        path: str,
        body: Body,
        mended: Callable[[Body, str], Body | None],
        headers: Mapping[str, str] | None = None,
    ) -> aiohttp.ClientResponse:
        """Each remedy removes its own cause, so this ends."""
        while True:
            encoded = self.encoded if body is self.body else encode(body)
            response = await self.upstream.send(self.model, "POST", path, encoded, headers)
            if response.status not in REFUSED:
                return response
            complaint, default = (await response.read()).decode(errors="replace"), self.model.name
            # A client that changed only its base URL and key may still name a model of its old host.
            if default and body.get("model") != default and self.upstream.is_unknown_model(complaint):
                body, self.used_default_model = body | {"model": default}, True
            elif remedy := mended(body, complaint):
                body = remedy
            else:
                return response
