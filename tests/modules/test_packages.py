"""Through the real npm and esbuild, against a registry on loopback."""

import json
import tempfile

import pytest

from tests.support.npm_registry import Link
from tests.support.scripts import cli, run_script, store
from toolhost import Toolhost
from toolhost.accounts.caller import PYTHON
from toolhost.admin import packages
from toolhost.errors import ConflictError, InvalidError, NotFoundError, OutdatedError, ScriptSyntaxError
from toolhost.modules.packages import npm
from toolhost.modules.packages.names import Wanted
from toolhost.tools.impact import BreaksToolsError

pytestmark = pytest.mark.slow

TYPED = {"index.d.ts": "export {}"}
RATE = "import rate from 'rate'; export default () => rate"


def add(host, *wanted, **more):
    return packages.add(host, PYTHON, wanted, **more)


def output(host, script):
    run = run_script(host, script)
    assert run.error is None, run.error
    return run.output


def publish_rate(registry, version, rate):
    registry.publish("rate", {"index.js": f"module.exports = {rate}", **TYPED}, version)


def test_a_package_runs_on_every_node_with_no_npm_and_no_download(host, registry, monkeypatch, tmp_path):
    ran = tmp_path / "ran"
    scripts = dict.fromkeys(["preinstall", "install", "postinstall", "prepare"], f"touch {ran}")
    registry.publish("half", "module.exports = (n) => n / 2", scripts=scripts)
    files = {"index.js": "exports.quarter = (n) => half(half(n)); var half = require('half')"}
    registry.publish("@acme/math", {**files, "LICENSE": "Acme's terms"}, dependencies={"half": "^1"})
    registry.publish("@types/acme__math", {"index.d.ts": "export function quarter(n: number): number"})

    (change,) = add(host, "@acme/math")
    assert (str(change), change.package.range, ran.exists()) == ("Added @acme/math 1.0.0.", "^1.0.0", False)
    bundle = host.modules.packages.bundle("@acme/math")
    assert "quarter" in bundle.typings["node_modules/@types/acme__math/index.d.ts"]
    assert "Acme's terms" in bundle.notices
    assert bundle.lock["node_modules/half"]["integrity"].startswith("sha512-")
    assert "127.0.0.1" not in json.dumps(bundle.lock)

    registry.requests.clear()
    monkeypatch.setenv("PATH", "")
    with Toolhost() as other:
        for specifier in ("@acme/math", "npm:@acme/math", "npm:@acme/math@^1"):
            run = run_script(
                other, f"import {{ quarter }} from '{specifier}'; export default () => quarter(8)"
            )
            assert (run.output, run.modules) == (2, {"@acme/math": "1.0.0"})
        assert not add(other, "@acme/math@1")[0].changed
        for specifier, reason in [
            ("half", "toolhost package add half"),
            ("npm:@acme/math@2", "another version"),
        ]:
            with pytest.raises(ScriptSyntaxError, match=reason):
                store(other, f"import '{specifier}'")
    assert registry.requests == []


def test_subpaths_share_state_and_are_judged_one_by_one(host, registry):
    files = {
        "state.js": "export let count = 0; export const next = () => ++count",
        "index.js": "export * from './state.js'; export const later = () => import('./extras/b.js')",
        "extras/a.js": "import { next } from '../state.js'; export default next()",
        "extras/b.js": "export class Late extends Error { name = this.constructor.name }",
        "extras/disk.js": "export { readFileSync } from 'fs'",
        "extras/typo.js": "import './absent.js'",
        "extras/waits.js": "await null",
        **TYPED,
    }
    registry.publish("kit", files, type="module", exports={".": "./index.js", "./*": "./extras/*.js"})
    add(host, "kit")

    script = """import { count, next, later } from 'kit'; import first from 'kit/a'
        export default async () => [first, next(), count, new (await later()).Late().name]"""
    assert output(host, script) == [1, 2, 2, "Late"]
    reasons = {"disk": "needs node:fs", "typo": "absent.js", "waits": "await", "state.js": "has no module"}
    for subpath, reason in reasons.items():
        with pytest.raises(ScriptSyntaxError, match=rf"kit/{subpath}.*{reason}|{reason} 'kit") as refusal:
            store(host, f"\nimport 'kit/{subpath}'")
        assert refusal.value.line == 2


def test_commonjs_gets_what_it_expects_of_node(host, registry):
    index = """
        try { require('fs'); undeclared = 'fs' } catch (error) { undeclared = error.code }
        const emitter = new (require('events'))()
        module.exports = () => [undeclared, process.env.NODE_ENV, process.env.HOME, global === globalThis]
        module.exports.emitter = emitter
        module.exports.later = () => new Promise((resolve) => setImmediate(resolve, 'later'))
        module.exports.read = () => require('fs')"""
    registry.publish("old", {"index.js": index, "lib/data.json": '{"a": 1}', **TYPED})
    dual = {"index.mjs": "export default function f() { return 1 }; export const named = 2", **TYPED}
    registry.publish(
        "dual", {**dual, "index.js": ""}, exports={"import": "./index.mjs", "require": "./index.js"}
    )
    add(host, "old", "dual")

    script = """import old, { emitter, later } from 'old'; import data from 'old/lib/data.json'
        import { EventEmitter } from 'node:events'; import f, { named } from 'dual'
        export default async () =>
          [old(), emitter instanceof EventEmitter, await later(), data, f(), named, require('dual')()]"""
    expected = [["MODULE_NOT_FOUND", "production", None, True], True, "later", {"a": 1}, 1, 2, 1]
    assert output(host, script) == expected
    error = run_script(host, "import old from 'old'\nexport default () => old.read()").error
    assert ("node:fs" in error.message, error.line) == (True, 2)


def test_only_a_file_that_looks_for_the_dom_parser_has_a_window(host, registry):
    index = """var root = typeof window !== 'undefined' ? window : {}
        var page = new root.DOMParser().parseFromString('<b>a</b>', 'text/html')
        module.exports = [page.body.textContent, require('./other')]"""
    registry.publish("html", {"index.js": index, "other.js": "module.exports = typeof window", **TYPED})
    add(host, "html")
    assert output(host, "import found from 'html'; export default () => found") == ["a", "undefined"]


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"index.js": "require('net')"}, "needs node:net"),
        ({"index.js": "require('./addon.node')", "addon.node": "\x7fELF"}, r"native code \(bad/addon.node\)"),
        ({"index.js": "http.get('http://127.0.0.1:1/')"}, "calls http.get as it loads"),
        ({"README.md": "Only words"}, "no JavaScript"),
    ],
)
def test_a_package_that_cannot_run_is_refused_by_name_with_all_beside_it(host, registry, files, reason):
    registry.publish("bad", {**files, **TYPED})
    with pytest.raises(InvalidError, match=f"^bad .*{reason}"):
        add(host, "zod", "bad")
    assert not any(package.stored for package in host.modules.packages.all().values())


def test_nothing_from_outside_the_download_gets_into_a_bundle(host, registry, tmp_path, monkeypatch):
    outside = tmp_path / "temporary"
    (outside / "node_modules" / "above").mkdir(parents=True)
    for file in ("private.js", "node_modules/above/index.js"):
        (outside / file).write_text("module.exports = 'PRIVATE'")
    monkeypatch.setattr(tempfile, "tempdir", str(outside))
    private = str(outside / "private.js")
    ways = ["../../../../private.js", private, "above", "./link.js"]
    tries = "".join(f"try {{ exports.got.push(require({json.dumps(way)})) }} catch {{}}\n" for way in ways)
    links = dict.fromkeys(["link.js", "link.d.ts", "LICENSE"], Link(private))
    registry.publish("nosy", {"index.js": f"exports.got = []\n{tries}", **links, **TYPED})
    registry.publish("blunt", {"index.js": f"require({json.dumps(ways[0])})", **TYPED})

    add(host, "nosy")
    assert output(host, "import { got } from 'nosy'; export default () => got") == []
    bundle = host.modules.packages.bundle("nosy")
    assert "PRIVATE" not in repr([bundle.code.modules, bundle.typings, bundle.notices])
    with pytest.raises(InvalidError, match=r"private\.js from outside its download folder"):
        add(host, "blunt")


def test_a_pattern_cannot_list_the_files_outside_the_download(host, registry, tmp_path, monkeypatch):
    (tmp_path / "temporary" / "home").mkdir(parents=True)
    (tmp_path / "temporary" / "home" / "PRIVATE.js").write_text("")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    own = "module.exports = (name) => require(`./own/${name}.js`)"
    lister = "module.exports = (name) => require(`../../../../home/${name}.js`)"
    registry.publish("nosy", {"index.js": own, "own/a.js": "module.exports = 1", "list.js": lister, **TYPED})
    add(host, "nosy")
    assert output(host, "import load from 'nosy'; export default () => load('a')") == 1
    assert "PRIVATE" not in repr(host.modules.packages.bundle("nosy").code.modules)


@pytest.mark.parametrize("source", ["file:{folder}", "git+file://{folder}", "{url}/plain/-/1.0.0.tgz"])
def test_a_dependency_comes_only_from_the_registry(host, registry, tmp_path, source):
    (tmp_path / "package.json").write_text('{"name": "plain", "version": "1.0.0"}')
    registry.publish("plain", "")
    registry.publish("outer", "", dependencies={"plain": source.format(folder=tmp_path, url=registry.url)})
    with pytest.raises(InvalidError, match=r"^outer .* not (from )?a registry"):
        add(host, "outer")


def test_an_upgrade_replays_tests_first(host, registry):
    publish_rate(registry, "1.0.0", 19)
    add(host, "rate")
    tool = store(host, RATE)
    host.tests.keep(tool.id, host.run("probe"), author="test", name="usual")
    publish_rate(registry, "1.1.0", 19)
    publish_rate(registry, "2.0.0", 7)
    assert (add(host, "rate")[0].changed, host.run("probe").modules) == (False, {"rate": "1.0.0"})

    (change,) = packages.upgrade(host, PYTHON, ["rate"])
    assert str(change) == "Moved rate from 1.0.0 to 1.1.0, after replaying 1 test of 1 tool."
    with pytest.raises(BreaksToolsError, match=r"probe \(usual\)"):
        add(host, "rate@2")
    assert (host.run("probe").output, host.run("probe").modules) == (19, {"rate": "1.1.0"})
    packages.upgrade(host, PYTHON, ["rate@latest"], force=True)
    assert (host.run("probe").output, host.modules.packages.get("rate").range) == (7, "^2.0.0")


def test_a_change_does_not_undo_one_that_it_did_not_see(host, registry):
    publish_rate(registry, "1.0.0", 19)
    before, bundle = host.modules.packages.all(), npm.download(Wanted("rate"))
    packages.install(host, PYTHON, {"rate": bundle}, before)
    with pytest.raises(OutdatedError, match="rate was changed meanwhile"):
        packages.install(host, PYTHON, {"rate": bundle}, before)


def test_a_plugin_extends_the_sites_own_copy_of_its_peer(host, registry):
    registry.publish("core", {"index.js": "exports.plugins = []", **TYPED})
    plugin = {"index.js": "require('core').plugins.push('mine')", **TYPED}
    registry.publish("plugin", plugin, peerDependencies={"core": "^1"})
    assert [change.package.name for change in add(host, "plugin")] == ["plugin", "core"]
    store(host, "import 'plugin'; import { plugins } from 'core'; export default () => plugins")
    store(host, "import 'plugin'", "indirect")
    assert host.run("probe").output == ["mine"]

    with pytest.raises(ConflictError, match="imported by indirect, probe, plugin"):
        packages.remove(host, PYTHON, ["core"])
    registry.publish("core", {"index.js": "exports.plugins = []", **TYPED}, "2.0.0")
    with pytest.raises(ConflictError, match=r"plugin 1\.0\.0 needs core@\^1"):
        add(host, "core@2")


def test_a_lock_builds_the_same_bundle_with_no_database(registry):
    publish_rate(registry, "1.0.0", 19)
    first = npm.download(Wanted("rate"))
    publish_rate(registry, "1.1.0", 7)
    lock = {"": {"dependencies": {"rate": first.about.range}}, **first.lock}
    assert npm.build(lock)["rate"].digest == first.digest


def test_a_name_that_the_registry_lacks_is_said_so(host, registry):
    with pytest.raises(NotFoundError, match="npm did not find absent"):
        add(host, "absent")


def test_the_command_adds_lists_and_removes_and_a_backup_holds_a_package(
    host, registry, tmp_path, monkeypatch
):
    publish_rate(registry, "1.0.0", 19)
    assert cli("package", "add", "rate").stdout == "Added rate 1.0.0.\n"
    tool = store(host, RATE)
    assert ["rate", "1.0.0", "^1.0.0", "probe"] in map(str.split, cli("package", "list").stdout.splitlines())
    assert cli("backup", tmp_path / "site.zip").returncode == 0
    host.tools.delete(tool.id)
    assert cli("package", "remove", "rate").stdout == "Removed rate.\n"
    assert "no package rate" in run_script(host, RATE).error.message

    monkeypatch.setenv("TOOLHOST_HOME", str(tmp_path / "restored"))
    monkeypatch.delenv("TOOLHOST_DATABASE_URL", raising=False)
    assert cli("restore", tmp_path / "site.zip").returncode == 0
    assert cli("run", "probe").stdout.strip() == "19"
