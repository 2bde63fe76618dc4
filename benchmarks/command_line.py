"""`toolhost run` as a whole process, against the imports that it cannot do without."""

import os
import subprocess
import sys

from benchmarks.processes import TOOLHOST, environment_of
from benchmarks.timing import Measure, at_most, in_turns, timed
from benchmarks.workloads import TRIVIAL, new_host, store


def cli() -> None:
    with new_host() as host:

        def command(*arguments: str) -> Measure:
            environment = os.environ | environment_of(host)
            return timed(lambda: subprocess.run(arguments, env=environment, capture_output=True, check=True))

        floor = "import sqlalchemy.orm, py_mini_racer"
        contenders = {
            "toolhost run": command(
                TOOLHOST, "run", store(host, "trivial", TRIVIAL), "-p", "a=2", "-p", "b=3"
            ),
            f'python -c "{floor}"': command(sys.executable, "-c", floor),
        }
        ours, theirs = in_turns("A whole process", contenders, rounds=15).values()
    at_most("toolhost run, times the imports", ours.p50 / theirs.p50, 1.5)
