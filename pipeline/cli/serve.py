"""The serve command."""

from typing import Annotated

import typer

from framesift.pipeline.cli.options import IndexArgument
from framesift.pipeline.cli.output import say


def serve(
    index: IndexArgument,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. Beyond loopback, clients need a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(envvar="FRAMESIFT_TOKEN", metavar="TEXT", help="Require this token, not a random one."),
    ] = None,
    upload_limit: Annotated[int, typer.Option(min=1, metavar="MB", help="The largest query file.")] = 100,
) -> None:
    """Browse and search an index in a web page, or through its JSON API."""
    from framesift.pipeline.web import server

    def ready(address: str) -> None:
        say(f"Serving {index} at {address}  (Ctrl-C stops)")

    server.serve(index, host, port, token, upload_limit * 1_000_000, ready)
