"""`zhiji mcp`."""

import typer

from zhiji.cli.options import OWNER, Store, UserId, open_user

app = typer.Typer()


@app.command()
def mcp(user: UserId = OWNER, store: Store = None) -> None:
    """Serve one person's memory to an MCP client, on standard input and output."""
    from zhiji.integrations.extras import prepare_mcp

    prepare_mcp()
    from zhiji.integrations.mcp import mcp_server

    with open_user(store, user) as person:
        mcp_server(person).run("stdio")
