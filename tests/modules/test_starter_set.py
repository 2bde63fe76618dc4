"""What needs neither npm nor a network."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.scripts import run_script, store
from toolhost.accounts.caller import PYTHON
from toolhost.admin import libraries, packages
from toolhost.errors import ConflictError, InvalidError, UnavailableError
from toolhost.modules.libraries import LibrarySpec
from toolhost.modules.packages.bundle import starter_set
from toolhost.modules.packages.names import Wanted
from toolhost.modules.packages.npm import build

PAGE = (
    "<html><head><title>Tides</title></head><body><nav>Home</nav><article><p>{}</p></article></body></html>"
)
TEXT = "The moon pulls the sea, and so the water rises twice a day. " * 12
YAML = "import { parse } from 'yaml'; export default () => parse('a: 1')"
WORK = {
    "papaparse": ("Papa", """Papa.parse('a,b\\n1,"x,y"', { header: true }).data""", [{"a": "1", "b": "x,y"}]),
    "fast-xml-parser": ("{ XMLParser }", "new XMLParser().parse('<a><b>1</b></a>')", {"a": {"b": 1}}),
    "yaml": ("YAML", "YAML.parse('a: [1, two]')", {"a": [1, "two"]}),
    "marked": ("{ marked }", "marked.parse('# Hi')", "<h1>Hi</h1>\n"),
    "linkedom": (
        "{ parseHTML }",
        "parseHTML('<p>a &amp; b</p>').document.querySelector('p').textContent",
        "a & b",
    ),
    "zod": ("{ z }", "z.object({ n: z.number() }).safeParse({}).error.issues[0].path", ["n"]),
    "@mozilla/readability": (
        "{ Readability }",
        f"new Readability(new DOMParser().parseFromString('{PAGE.format(TEXT)}', 'text/html'))"
        ".parse().textContent",
        TEXT,
    ),
}


@pytest.mark.parametrize("name", starter_set())
def test_a_starter_package_works_and_has_its_typings_lock_and_licence(host, monkeypatch, name):
    monkeypatch.setenv("PATH", "")
    names, work, expected = WORK[name]
    store(host, f"import {names} from '{name}'; export default (): unknown => {work}")
    run, bundle = host.run("probe"), host.modules.packages.bundle(name)
    assert (run.error, run.output, run.modules) == (None, expected, {name: bundle.about.version})
    assert bundle.about.has_typings
    assert all(entry["integrity"] and "resolved" not in entry for entry in bundle.lock.values())
    assert f"{name} {bundle.about.version}" in bundle.notices and "Copyright" in bundle.notices


def test_a_new_toolhost_does_not_upgrade_what_is_imported(host, monkeypatch):
    store(host, YAML)
    libraries.save(host, PYTHON, LibrarySpec(name="md", script="export * from 'marked'"))
    before = host.modules.packages.all()
    for name in ("yaml", "marked", "zod"):
        bundle = starter_set()[name]
        newer = replace(bundle, about=bundle.about.model_copy(update={"version": "99.0.0"}))
        monkeypatch.setitem(starter_set(), name, newer)
    after = host.modules.packages.all()
    assert [name for name in after if after[name].version != before[name].version] == ["zod"]


def test_a_package_is_removed_only_if_it_is_stored_and_unused(host):
    tool = store(host, YAML)
    with pytest.raises(ConflictError, match="yaml cannot be removed while it is imported by probe"):
        packages.remove(host, PYTHON, ["yaml"])
    assert host.modules.packages.get("yaml").stored
    host.tools.delete(tool.id)
    packages.remove(host, PYTHON, ["yaml"])
    with pytest.raises(ConflictError, match="comes with toolhost"):
        packages.remove(host, PYTHON, ["yaml"])


def test_a_worker_that_has_run_a_package_serves_no_other_tool(host, monkeypatch):
    for name, script in {"a": YAML, "b": YAML, "plain": "import 'node:path'; export default () => 1"}.items():
        store(host, script, name)
    draft = "const yaml = require('yaml'); const invoke = () => yaml.parse('1')"
    acquire, served = host.pool.acquire, {}

    def noting(heap_mb, owner, **more):
        worker = acquire(heap_mb, owner, **more)
        served.setdefault(worker.pid, []).append(owner)
        return worker

    monkeypatch.setattr(host.pool, "acquire", noting)
    for _ in range(4):
        assert [host.run(name).error for name in ("a", "plain", "b")] == [None] * 3
        assert run_script(host, draft, tool_name="draft").output == 1
    assert all(len(set(owners)) == 1 for owners in served.values() if {"a", "b"} & set(owners))
    assert [owners for owners in served.values() if "draft" in owners] == [["draft"]] * 4
    assert any(owners.count("a") > 1 for owners in served.values())


def test_adding_without_npm_says_what_to_do(host, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UnavailableError, match="npm is not on the PATH"):
        packages.add(host, PYTHON, ["luxon"])


@pytest.mark.parametrize(
    "text",
    [
        *(
            "",
            "../x",
            "./x",
            "/tmp/x",
            "~/x",
            "-g",
            "user/repo",
            "github:user/repo",
            "http://127.0.0.1/x.tgz",
        ),
        *("x@file:..", "x@..", "x@y.tgz", "x@1.0.0-a.tgz", "x@git+ssh://h/r", "x@user/repo", "x@npm:y"),
        *("@a/..", "fs", "node:path", "lib", "dayjs/plugin/utc", "x" * 301),
    ],
)
def test_only_a_name_and_a_range_are_taken(text):
    with pytest.raises(InvalidError):
        Wanted.read(text)


@given(
    st.from_regex(r"(@[a-z]{1,5}/)?x[a-z0-9._-]{0,8}", fullmatch=True),
    st.sampled_from(["", "next", "3", "^1.2.3", ">=1 <3 || 5.x", "1.0.0-beta.1"]),
    st.sampled_from(["", "npm:", " "]),
)
def test_a_name_and_its_range_are_told_apart(name, wanted, before):
    assert Wanted.read(f"{before}{name}{wanted and '@'}{wanted}") == (name, wanted)


@pytest.mark.parametrize(
    "entries",
    [
        {"node_modules/a": {"link": True, "resolved": "../a"}},
        {"node_modules/../../a": {"integrity": "sha512-"}},
        {"node_modules/a": {"integrity": "sha512-", "dependencies": {"a": "file:../b"}}},
    ],
)
def test_a_lock_that_leads_elsewhere_is_refused_before_npm_runs(monkeypatch, entries):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InvalidError, match="registry"):
        build({"": {"dependencies": {"a": "1"}}, **entries})
