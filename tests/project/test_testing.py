import json
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML

from tests.support.needs import program
from tests.support.projects import DOUBLE, command, contents, tool, write
from tests.support.scripts import run_script, store
from toolhost.modules.packages.bundle import provided_node_modules

TRIPLE = DOUBLE.replace("2", "3")
TSC = Path(__file__).parents[2] / "node_modules/.bin/tsc"


@pytest.fixture
def no_home(tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLHOST_HOME", str(tmp_path / "never"))
    monkeypatch.setenv("TOOLHOST_DATABASE_URL", f"sqlite:///{tmp_path}/never/toolhost.db")
    yield
    assert not (tmp_path / "never").exists()


def test_a_new_project_passes_and_a_second_init_changes_nothing(no_home, tmp_path, monkeypatch):
    command("init", folder := tmp_path / "new")
    before = contents(write(folder, {"tsconfig.json": "{}"}))
    command("init", folder)
    assert contents(folder) == before
    monkeypatch.chdir(folder)
    assert command("test").endswith("1 passed, 0 failed\n")
    steps = YAML(typ="safe").load(folder / ".github/workflows/toolhost.yml")["jobs"]["tools"]["steps"]
    assert any(step.get("run", "").startswith("toolhost test .") for step in steps)


def test_typescript_knows_the_bindings_and_each_tools_params(no_home, folder):
    script = """import { rate } from "lib/tax";
export async function invoke(params: Params) {
  await tools.double({ n: "one" });
  return [params.n!.toFixed(), params.city.trim(), params.nope, http.gett("x"), rate.trim()];
}"""
    settings = "  - {name: city, type: string, default: Oslo}\nuses: [double]\n"
    files = {
        "tools/b/tool.yaml": tool(settings=settings)["tools/double/tool.yaml"],
        "tools/b/script.ts": script,
    }
    command("init", write(folder, files | {"lib/tax.ts": "export const rate = 1"}))
    assert not (folder / "tools/greet").exists()
    program("node")
    told = subprocess.run([TSC, "-p", folder / "tools/b"], capture_output=True, text=True).stdout
    errors = [line for line in told.splitlines() if "error" in line]
    assert len(errors) == 4, told
    assert all(
        word in error for word, error in zip(["'number'", "nope", "gett", "trim"], errors, strict=True)
    )


@pytest.mark.slow
def test_the_types_of_nodes_modules_have_just_what_the_sandbox_has(host, folder):
    names = provided_node_modules()
    imports = "".join(f"import * as m{at} from 'node:{name}';" for at, name in enumerate(names))
    listing = ",".join(f"require('node:{name}')" for name in names)
    keys_of = "function keys(o) { return o ? Object.getOwnPropertyNames(o).concat(keys(o.__proto__)) : [] }"
    exported = run_script(host, f"export default () => [{listing}].map({keys_of})").output
    # Each line fails, and names the export, if the types declare one that the sandbox lacks.
    checks = [
        f"const c{at}: {' | '.join(map(repr, [*keys, 'default']))} = null! as keyof typeof m{at};"
        for at, keys in enumerate(exported)
    ]
    uses = """import { createHash } from "crypto"; import path from "node:path"; import assert from "assert";
        import EventEmitter, { once } from "events"; import { PassThrough, Readable } from "node:stream";
        import { Buffer as Bytes } from "node:buffer"; import { gzipSync } from "zlib";
        assert.strict.equal(gzipSync(Bytes.from("a")).toString("hex"), await once(new EventEmitter(), "a"));
        Readable.from(["a"]).pipe(new PassThrough()).on("data", String).end();
        createHash("sha256").update(path.join("a")).digest("hex").nope;"""
    (folder / "tools/double/script.js").unlink()
    command("init", write(folder, {"tools/double/script.ts": "\n".join([imports, *checks, uses])}))
    program("node")
    check = [TSC, "-p", folder / "tools/double", "--skipLibCheck", "false"]
    told = subprocess.run(check, capture_output=True, text=True).stdout
    assert told.count("error") == 1 and "'nope' does not exist on type 'string'" in told, told


def test_a_ts_file_is_never_read_as_javascript(host, folder):
    script = "const f = (x) => x, string = 1;\nfunction invoke() { return f<string>(7) }"
    (folder / "tools/double/script.js").unlink()
    write(folder, {"tools/double/script.ts": script, "lib/a.ts": script, "bare.ts": script})
    for verb, target in [("test", ""), ("push -y", ""), ("run", "tools/double"), ("run", "bare.ts")]:
        assert "type arguments to TypeScript" in command(*verb.split(), folder / target, status=1)
    for verb in ("library save", "run --simulate-writes", "save --description Seven."):
        assert "type arguments to TypeScript" in command(*verb.split(), folder / "bare.ts", status=1)
    assert "lib/a.ts:2: Here < and >" in command("test", folder, status=1)
    write(folder, {"bare.ts": script.replace("(x)", "(x: unknown)")})
    assert command("run", folder / "bare.ts") == "7\n"


def test_no_tests_is_a_failure(no_home, tmp_path):
    assert "has no tests" in command("test", write(tmp_path / "p", tool(test=None)), status=1)
    assert "is not a project" in command("test", tmp_path / "mistyped", status=1)


def test_failures_are_in_the_junit_file_and_can_be_accepted(no_home, folder, tmp_path):
    write(folder, tool("triple", TRIPLE) | tool("broken", "function invoke( {", test=None))
    command("test", folder, "--junit", report := tmp_path / "out/report.xml", status=1)
    suites = ElementTree.parse(report).getroot()
    assert (suites.get("tests"), suites.get("failures")) == ("3", "2")
    assert "+6" in suites.find("testsuite[@name='triple']/testcase/failure").text
    assert "1 passed, 1 failed, 1 accepted" in command("test", folder, "--accept", status=1)
    assert command("test", folder / "tools/triple") == "ok    triple: four\n1 passed, 0 failed\n"


def test_a_result_that_lacked_a_reply_is_not_accepted(no_home, folder, web_server):
    before = contents(write(folder, tool(script=f"function invoke() {{ http.get('{web_server.url}') }}")))
    assert "Not accepted" in command("test", folder, "--accept", status=1)
    assert (contents(folder), web_server.requests) == (before, [])


def test_a_run_with_a_secret_becomes_a_test_that_needs_neither_it_nor_the_network(host, folder, web_server):
    script = f"""import {{ rate }} from "lib/tax";
export default async () => {{
  const get = (path) => fetch("{web_server.url}" + path, {{ headers: {{ key: secrets.get("key") }} }});
  const replies = await Promise.all([get("/a"), get("/b")]);
  return [await replies[0].text(), rate, Date.now(), Math.random(), context.caller] }}"""
    web_server.on("*", lambda request: request.path)
    write(folder, tool("ask", script, "secret_contracts: [{alias: key}]\n", None))
    run = ("run", write(folder, {"lib/tax.js": "export const rate = 19"}) / "tools/ask")
    assert "No test was saved" in command(*run, "--save-test", "Early", status=1)
    for name in ("key", "other"):
        host.services.vault.set(name, f"value-of-{name}-123456")
    command(*run, "--secret", "key=other")
    assert "Its replay" not in command(*run, "--save-test", "Both pages")
    assert [each.headers["key"] for each in web_server.requests[::2]] == [
        "value-of-other-123456",
        "value-of-key-123456",
    ]
    assert "value-of" not in (folder / "tools/ask/tests/both-pages.json").read_text()
    assert "ok    ask: Both pages" in command("test", folder)
    assert len(web_server.requests) == 4
    assert "declares no secret alias `kye`" in command(*run, "--secret", "kye=other", status=1)


def test_a_folder_runs_with_the_storage_of_the_stored_tool(host, folder):
    counting = "function invoke() { const n = (storage.get('n') ?? 0) + 1; storage.set('n', n); return n }"
    store(host, counting, "double")
    host.run("double")
    path = write(folder, tool(script=counting)) / "tools/double"
    assert [command("run", path, *more) for more in (["--simulate-writes"], [], [])] == ["2\n", "2\n", "3\n"]


def test_a_folders_tool_calls_the_folders_tools_with_their_own_secrets(host, folder):
    def calling(name, other):
        script = f"async function invoke(params) {{ return ['{name}', await tools.{other}(params)] }}"
        return tool(name, script, f"uses: [{other}]\n", None)

    store(host, "function invoke() { return 'stale' }", "double")
    store(host, "function invoke() { return 'stored' }", "only_there")
    host.services.vault.set("key", "value-of-key-123456")
    script = "const invoke = async ({ n }) => [n * 2, secrets.get('key').length, await tools.only_there({})]"
    files = tool(script=script, settings="secret_contracts: [{alias: key}]\nuses: [only_there, outer]\n")
    files |= (
        calling("outer", "middle") | calling("middle", "double") | tool("unrelated", settings="oops: 1\n")
    )
    run = "run", write(folder, files) / "tools/outer", "-p", "n=2"
    assert json.loads(command(*run)) == ["outer", ["middle", [4, 19, "stored"]]]
    write(folder, tool(settings="enabled: false\n"))
    assert "The tool double is disabled." in command(*run, status=1)


@pytest.mark.parametrize("script", ["\nconst invoke = (", "\nimport 'lib/gone'"])
def test_a_mistake_in_a_called_tool_is_told_with_its_name_and_line(home, folder, script):
    write(folder, tool(script=script) | tool("outer", "const invoke = tools.double", "uses: [double]\n"))
    told = command("run", folder / "tools/outer", status=1)
    assert "tools/double cannot be compiled: " in told and "(line 2)" in told


def test_a_disabled_tool_runs_from_its_folder_but_cannot_be_called_back(home, folder):
    write(folder, tool(script="const invoke = tools.back", settings="uses: [back]\nenabled: false\n"))
    write(folder, tool("back", "const invoke = tools.double", "uses: [double]\n"))
    assert "The tool double is disabled." in command("run", folder / "tools/double", status=1)


def test_a_stored_tool_calls_stored_tools_even_beneath_a_folders_tool(host, folder):
    store(host, "function invoke() { return 'stored' }", "double")
    store(host, "const invoke = () => tools.double({})", "middle", uses=["double"])
    script = "const invoke = async (params) => [await tools.double(params), await tools.middle({})]"
    write(folder, tool("outer", script, "uses: [double, middle]\n"))
    assert json.loads(command("run", folder / "tools/outer", "-p", "n=2")) == [4, "stored"]


def test_the_run_of_a_stored_tool_is_kept_on_the_site(host):
    stored = store(host, "function invoke() { return 1 }")
    command("run", "probe", "--save-test", "One")
    assert [test.name for test in host.tests.of(stored.id)] == ["One"]


@pytest.mark.slow
def test_watch_runs_again_after_each_change_and_outlives_a_mistake(home, folder):
    arguments = [sys.executable, "-m", "toolhost", "run", folder / "tools/double", "-p", "n=2", "--watch"]
    # A job in the background of a shell would inherit that Ctrl-C is ignored.
    arguments = ["env", "--default-signal=INT", *arguments] if sys.platform == "linux" else arguments
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            assert any(line == "4\n" for line in process.stdout)
            write(folder, tool(settings="nonsense: 1\n", test=None))
            assert any("unknown key `nonsense`" in line for line in process.stdout)
            write(folder, tool(script=TRIPLE, test=None))
            assert any(line == "6\n" for line in process.stdout)
            write(folder, tool("other", test=None))
            write(folder, tool(script="const invoke = tools.other", settings="uses: [other]\n", test=None))
            assert any(line == "4\n" for line in process.stdout)
            write(folder, tool("other", DOUBLE.replace("2", "4"), test=None))
            assert any(line == "8\n" for line in process.stdout)
            assert any(line.startswith("Waiting for a change") for line in process.stdout)
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
