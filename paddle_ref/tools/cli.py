"""The command line. A command loads its code only when it is called, so that all start fast."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Exit, Option

from paddle_ref.core.errors import Error
from paddle_ref.tools.audit.cli import audit
from paddle_ref.tools.conform.cli import conform
from paddle_ref.tools.diff.cli import diff
from paddle_ref.tools.site.cli import Devices, docs
from paddle_ref.tools.trainer.cli import trainer
from paddle_ref.tools.xpu_sdk.cli import xpu_sdk

app = typer.Typer(
    help="PaddlePaddle's multi-device runtime as a readable reference, with emulated cards.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(docs, name="docs")
app.add_typer(xpu_sdk, name="xpu-sdk")
app.add_typer(trainer)
app.add_typer(audit)
app.add_typer(diff)
app.add_typer(conform)


@app.command()
def devices() -> None:
    """List the cards, emulated or real, and the libraries."""
    from paddle_ref.tools.devices import describe

    print(describe())


@app.command()
def gallery(
    names: Annotated[list[str] | None, Argument(help="Examples to run. Default: all.")] = None,
    device: Devices = None,
) -> None:
    """Run the gallery's examples and check their outputs."""
    from paddle_ref.tools.gallery import run_gallery

    raise Exit(0 if run_gallery(names or [], device or []) else 1)


@app.command(context_settings={"allow_interspersed_args": False})
def run(
    script: Annotated[str, Argument(help="A Paddle script, or with -m a module.")],
    arguments: Annotated[list[str] | None, Argument(help="Passed on to the script.")] = None,
    device: Annotated[str | None, Option(help="Wins over the script's own set_device.")] = None,
    module: Annotated[bool, Option("-m", help="SCRIPT is a module's name.")] = False,
    report: Annotated[Path | None, Option(help="Save the report as JSON.")] = None,
    html: Annotated[Path | None, Option(help="Save the report as one web page.")] = None,
    engine: Annotated[str, Option(help="paddle runs the script on real Paddle.")] = "paddle_ref",
    trace: Annotated[Path | None, Option(help="Save a timeline for Perfetto.")] = None,
    max_steps: Annotated[int | None, Option(min=1, help="Stop after N optimizer steps.")] = None,
) -> None:
    """Run an unchanged Paddle script, then print where each op ran."""
    from paddle_ref.tools.run import command
    from paddle_ref.tools.run.script import Script

    chosen, files = Script(script, module, arguments or []), command.Files(report, html, trace)
    raise Exit(command.run(chosen, engine, device, files, max_steps))


@app.command()
def capture(
    device: Annotated[str, Option(help="A device of real Paddle, such as paddle:mlu:0.")],
    name: Annotated[str, Option(help="What the emulated card is to be called.")],
    out: Annotated[Path, Option(help="The profile to write.")],
    memory: Annotated[
        int | None, Option(min=1, max=2**30, help="The card's MiB, if Paddle cannot tell.")
    ] = None,
) -> None:
    """Write a real install's kernel list into a profile, from which any machine emulates it."""
    from paddle_ref.tools import capture

    print(capture.capture(device, name, out, memory))


def main() -> None:
    """Exit with 0 if all is well, 1 if a check found something, and 2 for bad usage or input."""
    try:
        app(prog_name="paddle-ref")
    except (Error, OSError) as error:
        print(f"paddle-ref: {error}", file=sys.stderr)
        sys.exit(2)
