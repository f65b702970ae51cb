"""The commands, and how their errors reach the user."""

import atexit
import gc
import io
import logging
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from framesift.pipeline.cli import (
    changing,
    classify,
    cluster,
    demo,
    duplicates,
    embed,
    encode,
    locate,
    plan,
    reading,
    report,
    searching,
    serve,
    shots,
    topics,
)
from framesift.pipeline.cli.output import say
from framesift.tasks.errors import FramesiftError, UsageError

_EXTRAS = {
    **dict.fromkeys(["sklearn", "matplotlib"], "analysis"),
    **dict.fromkeys(["fastapi", "starlette", "uvicorn"], "web"),
    "dask_jobqueue": "jobqueue",
    "kr8s": "kubernetes",
}

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
_COMMANDS: list[Callable[..., None]] = [
    demo.demo,
    changing.build,
    searching.search,
    serve.serve,
    duplicates.duplicates,
    locate.locate,
    shots.shots,
    encode.encode,
    topics.topics,
    classify.classify,
    embed.embed,
    cluster.cluster,
    cluster.regions,
    plan.plan,
    reading.info,
    reading.errors,
    report.report,
    changing.add,
    changing.remove,
    changing.compact,
    changing.forget,
    changing.relocate,
    changing.retrain,
    reading.verify,
]
for command in _COMMANDS:
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("framesift"))
        raise typer.Exit


@app.callback()
def _describe(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Index archives of photos and video, and find where else a thing appears."""


class _Messages(logging.Handler):
    said: set[str] = set()  # noqa: RUF012 - several workers may report the same thing

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.said:
            self.said.add(message)
            say(message)


def main() -> None:
    """Run a command. Exit with 0 when it is done, 1 if it failed and 2 for wrong usage."""
    # Libraries make many objects as they load, which the collector would walk often, and once more at exit.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the terminal's encoding
    log = logging.getLogger("framesift")
    log.setLevel(logging.INFO)
    log.addHandler(_Messages())
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="framesift", standalone_mode=False))
    except typer.TyperException as mistake:
        say(f"Error: {mistake.format_message()}")
        sys.exit(2)
    except ModuleNotFoundError as error:
        if not (extra := _EXTRAS.get((error.name or "").partition(".")[0])):
            raise
        say(f"Error: This needs {error.name}. Install framesift with the extra [{extra}], on workers too.")
        sys.exit(1)
    except (FramesiftError, OSError) as error:
        named = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
        say(f"Error: {named or error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
