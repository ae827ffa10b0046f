"""The options that commands share, and what they open."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Annotated, Any

import typer

from zhiji.errors import InvalidInputError
from zhiji.types import OWNER as OWNER

if TYPE_CHECKING:
    from zhiji import User, Zhiji

Store = Annotated[str | None, typer.Option("--store", help="A folder or a postgresql:// URL.")]
UserId = Annotated[str, typer.Option("--user", "-u", help="Whose memory.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Upstream = Annotated[str | None, typer.Option("--upstream", help="The chat model's OpenAI-compatible base URL.")]
Model = Annotated[str | None, typer.Option("--model", help="The chat model's name.")]


Space = Annotated[str | None, typer.Option("--space", envvar="ZHIJI_SPACE", help="Which of the person's spaces.")]

_space: ContextVar[str | None] = ContextVar("space", default=None)


def choose_space(space: Space = None) -> None:
    _space.set(space)


def chosen_space() -> str | None:
    return _space.get()


def open_store(store: str | None, **settings: Any) -> "Zhiji":
    from zhiji import Zhiji

    return Zhiji(store, **settings)


@contextmanager
def open_user(store: str | None, user_id: str, **settings: Any) -> Iterator["User"]:
    with open_store(store, **settings) as z:
        yield z.user(user_id, space=chosen_space())


def stands_alone(context: typer.Context) -> bool:
    """Whether a group was called without a command. Otherwise the command inherits the options given before it."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: context.params}
    return not context.invoked_subcommand


def agrees(question: str) -> bool:
    typer.echo(f"{question} [y/N] ", nl=False, err=True)
    answer = sys.stdin.readline()
    if not sys.stdin.isatty():  # No typed line end follows the question.
        typer.echo(err=True)
    return answer.strip().lower() in ("y", "yes")


def confirm(question: str, yes: bool) -> None:
    """Returns only if the person agrees."""
    if not yes and not agrees(question):
        raise InvalidInputError("Nothing was changed. Answer y, or pass --yes, to go ahead.")
