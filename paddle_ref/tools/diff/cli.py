"""The command's options."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Exit, Option
from typer.core import TyperCommand

from paddle_ref.tools.files import is_script

diff = typer.Typer(rich_markup_mode=None)


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """What follows a script is the script's. After a model, it can only be ours."""
        ctx.allow_interspersed_args = "-m" not in args and not any(map(is_script, args))
        script = next((at for at, arg in enumerate(args) if is_script(arg)), len(args))
        if "--device" in args[script:] and not any(a.startswith("--device") for a in args[:script]):
            ctx.fail(f"Put --device before {args[script]}. What follows a script is the script's.")
        return super().parse_args(ctx, args)


@diff.command("diff", cls=_Command)
def command(
    target: Annotated[str, Argument(help="An exported model, a script, or with -m a module.")],
    device: Annotated[str, Option(help="The device in doubt. Everything runs on it.")],
    arguments: Annotated[list[str] | None, Argument(help="Passed on to the script.")] = None,
    against: Annotated[str, Option(help="The device that is trusted.")] = "cpu",
    module: Annotated[bool, Option("-m", help="TARGET is a module's name.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the report as JSON.")] = False,
    max_steps: Annotated[int | None, Option(min=1, help="Stop after N optimizer steps.")] = None,
    out: Annotated[Path | None, Option(help="For the reports. Default: diff_report.")] = None,
    shape: Annotated[list[str] | None, Option(help="A model's input, as in x=1,3,48,320.")] = None,
    inputs: Annotated[Path | None, Option(help="A model's real inputs, .npz or .npy.")] = None,
    seed: Annotated[int, Option(min=0, help="For a model's made-up inputs.")] = 0,
) -> None:
    """Replay each kernel call on another device, and name the first op that differs."""
    from paddle_ref.tools.diff.command import diff, stdout_for_us_alone, subject

    with stdout_for_us_alone() if as_json else nullcontext() as json_to:
        chosen = subject(target, module, arguments or [], shape or [], inputs, seed)
        raise Exit(diff(chosen, device, against, json_to, max_steps, out))
