"""We launch the kernels that real Paddle launches, with the exceptions of ``docs/launches.md``."""

import functools
import re

import launch_log
import pytest
from support import ROOT

from paddle_ref.tools.conform.cases import CASES, RANDOM_CASES

pytestmark = pytest.mark.xdist_group("launches")
PROGRAMS = launch_log.read_programs(ROOT / "tests/launch_programs.txt")
PROGRAMS += [f"case {case.name}" for case in CASES + RANDOM_CASES]
QUICK = ("cpu", "plug-in-unstrided", "O1")
WHEN = {
    "Always": lambda setting: True,
    "Unstrided": lambda setting: not setting.strided,
    "Mixed precision": lambda setting: setting.amp,
    "float16": lambda setting: setting.dtype == "float16",
}


def exceptions(name):
    """The texts that excuse a program in this setting."""
    page = (ROOT / "docs/launches.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*`) \| (.*?) \| ", page.partition("## The exceptions")[2], re.M)
    cells = [cell for cell, when in rows if WHEN[when](launch_log.SETTINGS[name])]
    return {text for cell in cells for text in re.findall("`(.*?)`", cell)}


@pytest.fixture(scope="module")
def differences(toy_folder):
    """For each program that Paddle can run in a setting, what differs, if anything."""

    @functools.cache
    def compare(name):
        programs = launch_log.programs_for(name, PROGRAMS)
        modules = ("paddle", "paddle_ref")
        sides = [launch_log.launches(each, name, programs, toy_folder) for each in modules]
        both = zip(programs, *sides, strict=True)
        return {p: launch_log.difference(real, ours) for p, real, ours in both if type(real) is set}

    return compare


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=() if n in QUICK else pytest.mark.slow) for n in launch_log.SETTINGS],
)
def test_we_launch_what_paddle_launches(name, differences):
    compared, excuses = differences(name), exceptions(name)
    differing = {program: what for program, what in compared.items() if what}
    assert {p: what for p, what in differing.items() if not any(t in p for t in excuses)} == {}
    assert not any("we failed" in what for what in differing.values())
    assert len(compared) > 0.97 * len(set(PROGRAMS))
    assert len(differing) < 0.03 * len(compared)


@pytest.mark.slow
def test_each_exception_is_needed(differences):
    listed, needed = set(), set()
    for name in launch_log.SETTINGS:
        differing = [program for program, what in differences(name).items() if what]
        listed |= exceptions(name)
        needed |= {text for text in exceptions(name) if any(text in p for p in differing)}
    assert listed == needed
