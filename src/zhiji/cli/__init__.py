"""The `zhiji` command. Its modules import the library inside their functions, so that `--help` does not wait for it."""

import gc
import io
import os
import sys
from contextlib import suppress

import typer

from zhiji.cli import (
    checkins,
    controls,
    evaluation,
    facts,
    imports,
    interests,
    keys,
    mcp,
    openclaw,
    people,
    plans,
    preferences,
    serve,
    spaces,
    store,
    talk,
    upkeep,
)
from zhiji.cli.options import choose_space
from zhiji.cli.output import note
from zhiji.errors import ZhijiError


def build_app() -> typer.Typer:
    app = typer.Typer(
        name="zhiji",
        help="Zhiji lets any chat assistant get to know the person it talks to.",
        callback=choose_space,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    everyday = (serve, talk, facts, people, plans, preferences, checkins, interests, controls, spaces, imports)
    for module in (*everyday, mcp, openclaw, evaluation, keys, upkeep, store):
        app.add_typer(module.app)
    return app


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A redirected stream would take the locale's narrower encoding.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        build_app()(arguments, prog_name="zhiji")
    except (ZhijiError, OSError, UnicodeError) as error:
        note(f"Error: {' '.join(str(error).split())}")
        sys.exit(1)


def run() -> None:
    """`main` as a whole process. Stores are closed by its end, and freeing the encoder would take another 0.3 s."""
    gc.set_threshold(50_000)  # Start-up makes many lasting objects, which the default would scan again and again.
    try:
        main()
    except SystemExit as ended:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(int(ended.code or 0))
