import json
import subprocess

import pytest

from tests.support.projects import command, contents, tool, write
from tests.support.scripts import store
from toolhost.accounts.caller import CLI
from toolhost.admin import packages

BOTH = "import a from 'a'; import b from 'b'; export default () => [a, b]"
EXPECTED = ["x1 y(x2)", "x2"]


def npm(folder, *arguments):
    subprocess.run(
        ["npm", *arguments, "--no-audit", "--no-fund"], cwd=folder, check=True, capture_output=True
    )


def publish(registry):
    """`a` and `b` need different versions of `x`, and so do `a` and its own dependency `y`."""
    for major in (1, 2):
        registry.publish("x", f"module.exports = 'x{major}'", f"{major}.0.0")
    registry.publish("y", "module.exports = `y(${require('x')})`", dependencies={"x": "^2"})
    registry.publish(
        "a", "module.exports = require('x') + ' ' + require('y')", dependencies={"x": "^1", "y": "^1"}
    )
    registry.publish("b", "module.exports = require('x')", dependencies={"x": "^2"})
    registry.publish("linter", "", dependencies={"x": "^1"})
    registry.publish("@types/b", {"index.d.ts": "declare const b: string; export = b"})


@pytest.mark.slow
def test_a_sites_packages_become_one_lock_file_that_npm_takes(host, registry, tmp_path):
    publish(registry)
    folder = write(tmp_path / "p", {"package.json": '{"scripts": {"lint": "linter"}}'})
    npm(folder, "install", "--save-dev", "linter")
    packages.add(host, CLI, ["a", "b"])
    stored = store(host, BOTH)
    host.tests.keep(stored.id, run := host.run("probe", source="cli"), author="ada")
    assert run.output == EXPECTED
    command("pull", folder)
    registry.publish("x", "module.exports = 'newer'", "2.1.0")
    assert "1 passed" in command("test", folder)
    npm(folder, "ci")
    npm(folder, "install")
    assert "No changes" in command("diff", folder)
    manifest = json.loads((folder / "package.json").read_text())
    assert (list(manifest["dependencies"]), list(manifest["devDependencies"])) == (
        ["@types/b", "a", "b"],
        ["linter"],
    )
    before = contents(folder)
    command("pull", folder)
    assert contents(folder) == before


@pytest.mark.slow
def test_a_push_builds_only_the_packages_that_change_and_replays_their_users(host, registry, folder):
    publish(registry)
    write(
        folder, tool("both", BOTH, test=json.dumps({"expect": {"output": EXPECTED}})) | {"package.json": "{}"}
    )
    npm(folder, "install", "a", "b")
    assert json.loads(command("run", folder / "tools/both")) == EXPECTED
    command("push", folder, "-y")
    assert host.run("both").output == EXPECTED
    registry.requests.clear()
    command("push", write(folder, tool("more")), "-y")
    command("run", folder / "tools/both")
    assert registry.requests == []
    registry.publish("b", "module.exports = 'other'", "1.1.0")
    npm(folder, "install", "b@1.1.0")
    told = command("push", folder, "-y", status=1)
    assert "+b@1.1.0" in told and "FAIL  both: four" in told
    assert host.modules.packages.get("b").version == "1.0.0"


def test_a_package_of_toolhosts_own_needs_no_package_json(host, folder):
    write(folder, tool("parse", "import { parse } from 'yaml'; export default () => parse('4')"))
    command("push", folder, "-y")
    assert command("push", folder, "-y", "--prune") == "No changes, 4 unchanged.\n"
