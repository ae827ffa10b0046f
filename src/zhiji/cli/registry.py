"""The modules of this package that add commands, in the order of `--help`.

Each has an `app = typer.Typer()`. One with a `name` is a group; the commands of one without stand at the top.
"""

COMMAND_MODULES = [
    "serve",
    "talk",
    "facts",
    "people",
    "preferences",
    "companion",
    "controls",
    "importing",
    "mcp",
    "openclaw",
    "evaluation",
    "keys",
    "upkeep",
    "store",
]
