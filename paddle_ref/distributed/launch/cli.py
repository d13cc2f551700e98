"""The launcher's command line."""

import importlib.util
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Exit, Option

from paddle_ref.core.errors import Error, InvalidArgument, Unimplemented
from paddle_ref.distributed.launch import job, plan

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
_Refused = Annotated[str | None, Option(hidden=True)]


@app.command(context_settings={"allow_interspersed_args": False})
def launch(
    script: Annotated[str, Argument(help="A Paddle script, or with -m a module.")],
    arguments: Annotated[list[str] | None, Argument(help="Passed on to the script.")] = None,
    module: Annotated[bool, Option("-m", help="SCRIPT is a module's name.")] = False,
    mlus: Annotated[str | None, Option(help="Physical ids of MLU cards, such as 0,1.")] = None,
    xpus: Annotated[str | None, Option(help="Physical ids of XPU cards.")] = None,
    devices: Annotated[
        str | None, Option("--devices", "--gpus", help="Physical ids of the default kind of card.")
    ] = None,
    nproc_per_node: Annotated[
        int | None,
        Option("--nproc_per_node", min=1, max=64, help="Workers on a host. Default: one a card."),
    ] = None,
    ips: Annotated[str | None, Option(help="The hosts, with this one first.")] = None,
    log_dir: Annotated[Path, Option("--log_dir", help="Where workerlog.N goes.")] = Path("log"),
    master: _Refused = None,
    nnodes: _Refused = None,
    rank: _Refused = None,
) -> None:
    """Run a Paddle script once for each card. In the workers, `import paddle` gives paddle_ref."""
    hosts = plan.hosts(ips)
    if master or rank or nnodes not in (None, str(len(hosts))):
        raise Unimplemented("--master, --nnodes and --rank are not implemented. Use --ips.")
    lists = {"mlu": mlus, "xpu": xpus, None: devices}
    given = [(kind, ids) for kind, ids in lists.items() if ids is not None]
    if len(given) > 1:
        raise InvalidArgument("Give only one of --mlus, --xpus and --devices.")
    kind, ids = given[0] if given else (None, None)
    workers = plan.workers(hosts, kind, ids, nproc_per_node)
    _check_target(script, module)
    target = ["module" if module else "script", script, *(arguments or [])]
    raise Exit(job.run(target, hosts, workers, log_dir))


def _check_target(script: str, is_module: bool) -> None:
    if not is_module:
        if not Path(script).is_file():
            raise InvalidArgument(f"There is no script {script}.")
    elif not (package := script.partition(".")[0]) or importlib.util.find_spec(package) is None:
        raise InvalidArgument(f"There is no module {script}.")


def main() -> None:
    try:
        app(prog_name="python -m paddle_ref.distributed.launch")
    except (Error, OSError) as error:
        print(f"launch: {error}", file=sys.stderr)
        sys.exit(2)
