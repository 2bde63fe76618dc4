"""Commands as whole processes: `run` against the imports that it needs, and `push` by its size."""

import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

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


def unchanged_push() -> None:
    """Each tool is a copy of the example, with its test, and with a few more parameters."""
    more = "".join(f"  - name: option_{n}\n    type: string\n    description: An option.\n" for n in range(4))
    contenders = {}
    with ExitStack() as opened:
        for count in (5, 500):
            host, root = opened.enter_context(new_host()), Path(opened.enter_context(TemporaryDirectory()))
            command(host, "init", str(root))
            example = root / "tools" / "greet"
            for number in range(1, count):
                settings = copytree(example, example.with_name(f"greet_{number}")) / "tool.yaml"
                settings.write_text(settings.read_text().replace("name: Greet\n", "") + more)
            push = partial(command, host, "push", str(root), "--yes")
            push()
            contenders[f"{count} tools"] = timed(push)
        few, many = in_turns("A push with nothing changed", contenders, rounds=5).values()
    at_most("500 tools, times 5", many.p50 / few.p50, 3)
