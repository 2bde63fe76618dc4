"""`toolhost run` as a whole process, against the imports that it cannot do without."""

import subprocess
import sys

from benchmarks.processes import command
from benchmarks.timing import at_most, in_turns, timed
from benchmarks.workloads import TRIVIAL, new_host, store

FLOOR = "import sqlalchemy.orm, py_mini_racer"


def cli() -> None:
    with new_host() as host:
        tool = store(host, "trivial", TRIVIAL)
        contenders = {
            "toolhost run": timed(lambda: command(host, "run", tool, "-p", "a=2", "-p", "b=3")),
            f'python -c "{FLOOR}"': timed(lambda: subprocess.run([sys.executable, "-c", FLOOR], check=True)),
        }
        ours, theirs = in_turns("A whole process", contenders, rounds=15).values()
    at_most("toolhost run, times the imports", ours.p50 / theirs.p50, 1.5)
