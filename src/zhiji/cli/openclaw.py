"""`zhiji install openclaw` and `export-openclaw`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from zhiji.cli.options import OWNER, Json, Store, UserId, open_user
from zhiji.cli.output import report
from zhiji.errors import InvalidInputError

app = typer.Typer()
install = typer.Typer(name="install", help="Set Zhiji up in another program.", no_args_is_help=True)
app.add_typer(install)

Force = Annotated[bool, typer.Option("--force", help="Replace a file that differs, and keep the old one as .bak.")]

_NEXT_STEPS = """
To bring in an existing profile: zhiji import ~/.openclaw/workspace/memory
For check-ins and topic exploration, run `zhiji checkins on`, then schedule the skill:
  openclaw cron add --name zhiji --cron "0 * * * *" --session isolated --announce \\
    --message "This is a scheduled run of the zhiji skill."
For faster turns, add this under mcp.servers in ~/.openclaw/openclaw.json:
  "zhiji": """


@install.command()
def openclaw(
    skills: Annotated[Path, typer.Option(help="OpenClaw's skills folder, or a workspace's.")] = Path(
        "~/.openclaw/skills"
    ),
    force: Force = False,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Write a skill that has OpenClaw use Zhiji."""
    from zhiji.integrations.openclaw.file_writer import skill_text, write_files
    from zhiji.resources import Resources
    from zhiji.settings import load_settings

    if store and "://" in store:
        raise InvalidInputError("A model reads the skill, so it holds no database URL. Set `store` in config.toml.")
    options = [] if user == OWNER else ["--user", user]
    options += ["--store", str(Path(store).expanduser().absolute())] if store else []
    text = skill_text(Resources(load_settings().overrides), options)
    done = write_files(skills, {"zhiji/SKILL.md": text}, force=force)
    server = {"command": "zhiji", "args": ["mcp", *options]}
    report({"files": done, "mcp_server": server}, "\n".join([*done, _NEXT_STEPS + json.dumps(server)]), as_json)


@app.command()
def export_openclaw(
    folder: Annotated[Path, typer.Argument(help="Where to write, such as ~/.openclaw/workspace/memory.")],
    force: Force = False,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Write a person's profile as OpenClaw's three files, which are not encrypted."""
    from zhiji.integrations.openclaw.exporting import profile_files
    from zhiji.integrations.openclaw.file_writer import write_files

    with open_user(store, user) as person:
        done = write_files(folder, profile_files(person), force=force)
    report({"files": done}, "\n".join(done), as_json)
