"""Project folders, and the commands that work on them."""

import json
import subprocess
from pathlib import Path

from click.testing import CliRunner

from tests.support.needs import program
from toolhost.cli.root import root

DOUBLE = "function invoke(params) { return params.n * 2 }\n"
SETTINGS = "description: Doubles.\nparameters:\n  - {name: n, type: integer}\n"
FOUR = json.dumps({"params": {"n": 2}, "expect": {"output": 4}})


def write(folder, files):
    for name, content in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def tool(name="double", script=DOUBLE, settings="", test=FOUR):
    files = {f"tools/{name}/tool.yaml": SETTINGS + settings, f"tools/{name}/script.js": script}
    return files | ({f"tools/{name}/tests/four.json": test} if test else {})


def contents(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def command(*args, status=0, stdin=None):
    """All that it printed."""
    result = CliRunner().invoke(root, list(map(str, args)), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def commit(folder):
    git = [program("git"), "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Change", "--no-gpg-sign"]):
        subprocess.run([*git, *step], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
