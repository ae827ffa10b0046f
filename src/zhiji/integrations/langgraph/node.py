"""Briefs a LangChain chat model, and learns from what it answers."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, convert_to_messages
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from zhiji.brief.placing import with_brief
from zhiji.client import Zhiji
from zhiji.errors import InvalidInputError
from zhiji.types import Brief, Request


class Step:
    """One call to the model. The steps of a tool loop share one turn, and so one brief."""

    def __init__(self, z: Zhiji, user_id: object, config: RunnableConfig, messages: Sequence[AnyMessage]) -> None:
        settings = config.get("configurable", {})
        user_id = user_id or settings.get("user_id")
        if not user_id:
            raise InvalidInputError('Say who is speaking: pass user_id=, or config={"configurable": {"user_id": ...}}.')
        self._user = z.user(str(user_id), space=settings.get("space"))
        self._brief: Brief | None = None
        self.messages = list(messages)
        said = [row for row, message in enumerate(messages) if isinstance(message, HumanMessage)]
        if said:
            last, thread = messages[said[-1]], settings.get("thread_id")
            own = [messages[row] for row in said]
            follows = _key(thread, own[:-1]) if own[:-1] else None
            request = Request(
                _key(thread, own),
                opens_chat=last.id is None and len(messages) == 1,
                follows=follows,
                resent=frozenset(str(one.text).strip() for one in messages),
            )
            self._brief = self._user.turn(str(last.text), session=thread and str(thread), request=request)
            (briefed,) = with_brief([{"role": "user", "content": last.content}], self._brief.text)
            self.messages[said[-1]] = last.model_copy(update={"content": briefed["content"]})

    def record(self, answers: Sequence[BaseMessage]) -> None:
        for answer in answers:
            if not isinstance(answer, AIMessage):
                continue
            for call in answer.tool_calls:
                self._user.tool_called(call["name"], call["args"])
            if self._brief and not answer.tool_calls:
                self._user.replied(str(answer.text), to=self._brief)


def _key(thread: object, own: Sequence[AnyMessage]) -> str:
    """Some callers number their messages afresh in each chat, so an id alone names no request."""
    return repr([thread, own[-1].id, *(str(message.text) for message in own)])


def model_node(z: Zhiji, model: Runnable[Any, Any], *, user_id: str | None = None) -> Runnable[Any, Any]:
    """A node that calls `model` on the state's `messages`. The brief goes to the model and stays out of the state."""

    def start(state: Any, config: RunnableConfig) -> Step:
        messages: Any = convert_to_messages(state["messages"] if isinstance(state, Mapping) else state.messages)
        return Step(z, user_id, config, messages)

    def call(state: Any, config: RunnableConfig) -> dict[str, Any]:
        step = start(state, config)
        answer = model.invoke(step.messages, config)
        step.record([answer])
        return {"messages": [answer]}

    async def acall(state: Any, config: RunnableConfig) -> dict[str, Any]:
        step = await asyncio.to_thread(start, state, config)
        answer = await model.ainvoke(step.messages, config)
        await asyncio.to_thread(step.record, [answer])
        return {"messages": [answer]}

    return RunnableLambda(call, acall, name="zhiji")
