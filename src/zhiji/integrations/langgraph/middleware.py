"""Briefing, for LangChain's `create_agent`."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langgraph.config import get_config

from zhiji.client import Zhiji
from zhiji.integrations.langgraph.node import Step


class ZhijiMiddleware(AgentMiddleware[Any, Any]):
    """The person is `user_id`, else the `user_id` of the run's context, else that of its config."""

    def __init__(self, z: Zhiji, *, user_id: str | None = None) -> None:
        self._z, self._user_id = z, user_id

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse]
    ) -> ModelResponse:
        step = self._start(request)
        response = handler(request.override(messages=step.messages))
        step.record(response.result)
        return response

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        step = await asyncio.to_thread(self._start, request)
        response = await handler(request.override(messages=step.messages))
        await asyncio.to_thread(step.record, response.result)
        return response

    def _start(self, request: ModelRequest[Any]) -> Step:
        context = request.runtime.context
        named = context.get("user_id") if isinstance(context, Mapping) else getattr(context, "user_id", None)
        return Step(self._z, self._user_id or named, get_config(), request.messages)
