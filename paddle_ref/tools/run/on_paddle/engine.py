"""The Paddle engine of ``run``: choose the card, run the script, and make the report."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from paddle_ref.bridge.cards import what_to_install
from paddle_ref.bridge.connection import interpreter
from paddle_ref.core.errors import NotFound
from paddle_ref.tools.cards import chosen_card
from paddle_ref.tools.run.on_paddle.log import Log
from paddle_ref.tools.run.on_paddle.process import Process
from paddle_ref.tools.run.on_paddle.report import Emulated, Real, report_of
from paddle_ref.tools.run.script import Script

Report = dict[str, Any]


def run_on_paddle(
    script: Script, device: str, max_steps: int | None, save: Callable[[Report], None]
) -> tuple[Report, int]:
    """Return the report and the exit status. Whenever Paddle's log goes silent, ``save`` is called
    with the report so far.
    """
    with ExitStack() as stack:
        is_real = device.strip().lower().startswith("paddle:")
        card = Real(device) if is_real else Emulated(stack.enter_context(chosen_card(device))[1])
        job = script._asdict() | {"folder": str(script.folder), "max_steps": max_steps}
        job |= {"device": card.runs_on, "card": card.paddles_name, "title": card.title}
        log = Log()
        outcome = Process(job, log).wait(lambda: save(report_of(log, card, "had not ended")))
        if why := log.notes.get("absent"):
            raise NotFound(
                f"--engine paddle needs real PaddlePaddle, which {interpreter()} cannot import "
                f"({why}). {what_to_install('cpu')} If another Python has it, name that in "
                "PADDLE_REF_PYTHON."
            )
        if log.notes.get("no-module"):
            raise NotFound(f"There is no module {script.target} for {interpreter()}.")
        return report_of(log, card, outcome.verb), outcome.status
