"""`zhiji mcp`."""

import typer

from zhiji.cli.options import OWNER, Store, UserId, chosen_space, open_store

app = typer.Typer()


@app.command()
def mcp(user: UserId = OWNER, store: Store = None) -> None:
    """Serve one person's memory to an MCP client, on standard input and output."""
    from zhiji.integrations.extras import prepare_mcp

    prepare_mcp()
    from zhiji.integrations.mcp import mcp_server

    with open_store(store) as z:
        z.warm_up(wait=False)  # While the client is still waiting for the person's first message.
        mcp_server(z.user(user, space=chosen_space())).run("stdio")
