"""`zhiji serve`."""

from typing import Annotated

import typer

from zhiji.cli.options import Model, Store, Upstream
from zhiji.cli.output import say

app = typer.Typer()


@app.command()
def serve(
    upstream: Upstream = None,
    model: Model = None,
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 for other machines.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8765,
    workers: Annotated[int, typer.Option(min=1, help="How many processes serve requests.")] = 1,
    store: Store = None,
) -> None:
    """Run the proxy, the REST API and the web page.

    The chat model's key comes from ZHIJI_UPSTREAM_KEY or the config file.
    """
    from zhiji.server.process import run

    run({"store": store, "upstream": upstream, "model": model}, host, port, workers, say)
