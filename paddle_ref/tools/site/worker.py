"""Executes the blocks of one document, in a process and a scratch folder of its own.

It imports nothing from paddle_ref, so that a preview can run it against any commit's package.
The job comes as JSON on standard input, and the results go into the file that the job names.
"""

import contextlib
import doctest
import io
import json
import re
import subprocess
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

OPTIONS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE

# Each command gets a new shell. This carries the folder and the variables over to the next.
SHELL = """
state=$1; command=$2; set --
[ -f "$state" ] && . "$state"
trap '{ export -p; printf "cd %q\\n" "$PWD"; } > "$state"' EXIT
set -e -o pipefail
eval "$command"
"""


class Step(NamedTuple):
    line: int
    output: str
    problem: str | None = None


class _Runner(doctest.DocTestRunner):
    """Keeps what each ``>>>`` printed, instead of writing a report."""

    def __init__(self, first_line: int) -> None:
        super().__init__(verbose=False, optionflags=OPTIONS)
        self.first_line = first_line
        self.steps: list[Step] = []

    def report_success(self, out: Any, test: Any, example: doctest.Example, got: str) -> None:
        self.steps.append(Step(self.first_line + example.lineno, example.want))

    def report_failure(self, out: Any, test: Any, example: doctest.Example, got: str) -> None:
        self.steps.append(Step(self.first_line + example.lineno, got, _differs(example.want, got)))

    def report_unexpected_exception(
        self, out: Any, test: Any, example: doctest.Example, exc_info: Any
    ) -> None:
        self.steps.append(_raised(self.first_line + example.lineno, exc_info[1]))


def run_session(line: int, text: str, namespace: dict[str, Any]) -> list[Step]:
    try:
        test = doctest.DocTestParser().get_doctest(text, {}, "page", None, None)
    except ValueError as error:
        return [_raised(line, error)]
    test.globs = namespace  # doctest made a copy, but all blocks of a document share one
    runner = _Runner(line)
    runner.run(test, clear_globs=False)
    return runner.steps


def run_cell(line: int, text: str, namespace: dict[str, Any]) -> list[Step]:
    path = namespace["__file__"]
    try:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile("\n" * (line - 1) + text, path, "exec"), namespace)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [getattr(error, "lineno", line), *(f.lineno for f in frames if f.filename == path)]
        return [_raised(lines[-1] or line, error)]
    return [Step(line, printed.getvalue())]


def run_commands(line: int, text: str, state: str) -> Iterator[Step]:
    for offset, command, expected in commands(text):
        shell = ["bash", "-c", SHELL, "bash", state, command]
        done = subprocess.run(
            shell, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        got = done.stdout.decode(errors="replace")
        if done.returncode:
            yield Step(line + offset, got, f"The command exited with {done.returncode}:\n{got}")
        elif expected is None or doctest.OutputChecker().check_output(expected, got, OPTIONS):
            yield Step(line + offset, expected or "")
        else:
            yield Step(line + offset, got, _differs(expected, got))


def commands(text: str) -> list[tuple[int, str, str | None]]:
    """Each ``$`` command with its line and output. A block without prompts is one script."""
    here_document = r".*<<-?['\"]?(?P<end>\w+)['\"]?.*\n(?:.*\n)*?(?:> )?(?P=end)$"
    command = rf"{here_document}|(?:.*\\\n)*.*(?:\n> .*)*"
    pattern = rf"^\$ (?P<command>{command})\n(?P<output>(?:(?!\$ ).*\n)*)"
    prompted: list[tuple[int, str, str | None]] = []
    for found in re.finditer(pattern, text.rstrip("\n") + "\n", re.MULTILINE):
        offset = text.count("\n", 0, found.start())
        prompted.append((offset, found["command"].replace("\n> ", "\n"), found["output"]))
    return prompted or [(0, text, None)]


def _differs(expected: str, got: str) -> str:
    return f"The page says:\n{expected or '(nothing)'}\nbut the output is:\n{got or '(nothing)'}"


def _raised(line: int, error: BaseException) -> Step:
    message = "".join(traceback.format_exception_only(error))
    return Step(line, message, f"It raised {message}")


def main() -> None:
    job = json.load(sys.stdin)
    namespace = {"__name__": "__main__", "__file__": job["path"]}
    sys.path.insert(0, str(Path.cwd()))
    steps: list[Step] = []
    for line, kind, text in job["blocks"]:
        if kind == "pycon":
            steps += run_session(line, text, namespace)
        elif kind == "shell":
            steps += run_commands(line, text, job["state"])
        elif kind == "cell":
            steps += run_cell(line, text, namespace)
            if steps[-1].problem:  # all that follows would only fail because of this
                break
        else:
            Path(kind).write_text(text, encoding="utf-8")
    Path(job["results"]).write_text(json.dumps(steps), encoding="utf-8")


if __name__ == "__main__":
    main()
