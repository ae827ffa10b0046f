"""`zhiji chat`, `turn` and `recall`."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from zhiji.cli.facts import fact_line
from zhiji.cli.options import OWNER, Json, Model, Store, Upstream, UserId, chosen_space, open_store, open_user
from zhiji.cli.output import note, report, say, table
from zhiji.errors import ChatModelError, InvalidInputError
from zhiji.types import Brief

if TYPE_CHECKING:
    from zhiji import User

app = typer.Typer()

Session = Annotated[str | None, typer.Option(help="Names the conversation.")]


@app.command()
def chat(
    text: Annotated[str | None, typer.Argument(help="One message, or - for standard input.")] = None,
    system: Annotated[str | None, typer.Option(help="A system prompt.")] = None,
    session: Session = None,
    upstream: Upstream = None,
    model: Model = None,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Talk with the chat model, which remembers you.

    With no message, it reads one a line until Ctrl-D. With no model, it shows what was learnt and the brief.
    """

    with open_store(store, upstream=upstream, model=model) as z:
        person = z.user(user, space=chosen_space())
        try:
            z.require_model()
        except ChatModelError as error:
            note(f"{error} Until then, you see what is learnt and the brief that a model would get.")
        for message in _typed_lines() if text is None else [_message(text)]:
            try:
                if z.chat_model():
                    _reply(person, message, session, system, as_json)
                else:
                    brief = person.turn(message, session=session)
                    _show_learnt(brief, as_json)
                    lifeline = person.lifeline(brief)
                    report({"reply": lifeline, "brief": brief}, lifeline or brief.text, as_json)
            except ChatModelError as error:
                if text is not None or not sys.stdin.isatty():
                    raise
                note(f"Error: {error}")


@app.command()
def turn(
    text: Annotated[str, typer.Argument(help="The person's message, or - for standard input.")],
    session: Session = None,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Learn from a message and print the brief for a model."""
    with open_user(store, user) as person:
        brief = person.turn(_message(text), session=session)
        report(brief, brief.text, as_json)


@app.command()
def replied(
    text: Annotated[str, typer.Argument(help="The assistant's reply, or - for standard input.")],
    session: Session = None,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Record the assistant's reply to the latest turn."""
    with open_user(store, user) as person:
        message_id = person.replied(_message(text), session=session)
    report({"message_id": message_id}, "Recorded." if message_id else "Not recorded.", as_json)


@app.command()
def recall(
    query: Annotated[str, typer.Argument(help="What to look for.")],
    limit: Annotated[int, typer.Option(min=0, help="At most this many.")] = 10,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Search past messages, best first."""
    with open_user(store, user) as person:
        memories = person.recall(query, limit=limit)
    rows = [(f"{memory.score:.2f}", memory.at.date(), memory.name or memory.role, memory.text) for memory in memories]
    report(memories, table(["SCORE", "DATE", "FROM", "MESSAGE"], rows, "Nothing found."), as_json)


def _message(text: str) -> str:
    return sys.stdin.buffer.read().decode() if text == "-" else text


def _typed_lines() -> Iterator[str]:
    if not sys.stdin.isatty():
        yield from filter(str.strip, map(bytes.decode, sys.stdin.buffer))
        return
    with suppress(ImportError):
        import readline  # noqa: F401 (importing it gives `input` line editing)
    note("Ctrl-D leaves.")
    with suppress(EOFError):
        while True:
            if line := input("> ").strip():
                yield line


def _reply(person: "User", text: str, session: str | None, system: str | None, as_json: bool) -> None:
    if not text.strip():
        raise InvalidInputError("The message is empty.")
    reply = person.chat(text, stream=True, session=session, system=system)
    _show_learnt(reply.brief, as_json)
    for piece in reply:
        if not as_json:
            say(piece, end="")
    report({"reply": reply.text, "brief": reply.brief}, "", as_json)


def _show_learnt(brief: Brief, as_json: bool) -> None:
    if not as_json:
        for fact in brief.learnt:
            note(f"Learnt: {fact_line(fact)}")
