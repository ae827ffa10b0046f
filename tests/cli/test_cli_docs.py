"""Checks that docs/cli.md is up to date. Run as a script, it writes that page."""

from pathlib import Path

import typer

from zhiji.cli import build_app

PAGE = Path(__file__).parents[2] / "docs" / "cli.md"
COMMAND = "python tests/cli/test_cli_docs.py"
OPENING = f"""# The command line

<!-- Written by `{COMMAND}`. Edit the commands' help instead. -->

```sh
zhiji turn "I'm allergic to peanuts"
zhiji facts --json
zhiji forget peanuts
```

Options follow the command. `--user` defaults to `owner`, the person whose key `zhiji serve` prints, so both see the
same memory. Results go to standard output, in UTF-8 and with control characters escaped. A failure prints one line
on standard error and exits with 1; a misspelt command or option exits with 2.
"""


def sections(command, name, parent=None):
    context = typer.Context(command, parent, name, terminal_width=110, max_content_width=110)
    if parent:
        level = "#" * len(context.command_path.split())
        yield f"{level} {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in getattr(command, "commands", {}).items():
        yield from sections(child, child_name, context)


def generated():
    return "\n".join([OPENING, *sections(typer.main.get_command(build_app()), "zhiji")])


def test_the_page_is_up_to_date():
    assert PAGE.read_text(encoding="utf-8") == generated(), f"docs/cli.md is stale. Run: {COMMAND}"


if __name__ == "__main__":
    PAGE.write_text(generated(), encoding="utf-8", newline="\n")
