import json

import pytest
from py_mini_racer import MiniRacer

from tests.support.libraries import add, tax
from tests.support.scripts import cli, store
from toolhost.accounts.caller import PYTHON
from toolhost.admin import imports, libraries
from toolhost.errors import ScriptSyntaxError
from toolhost.tools.import_export.classic import reasons_in
from toolhost.tools.import_export.files import read_export

NET = [{"name": "net", "type": "number", "default": 100}]
MODULE = "import { gross } from 'lib/all'\nexport const invoke = ({ net }: { net: number }) => gross(net)"


@pytest.fixture
def exported(host):
    add(host, "tax", tax(19))
    add(host, "all", "export * from 'lib/tax'")
    store(host, MODULE, parameters=NET)
    return host.export("probe")


def emptied(host):
    host.tools.delete(host.tools.get("probe").id)
    for name in ("all", "tax"):
        libraries.delete(host, PYTHON, host.modules.libraries.get(name).id)


def imported(host, tmp_path, document, **options):
    (tmp_path / "t.json").write_text(json.dumps(document))
    return imports.import_exports(host, PYTHON, [read_export(tmp_path / "t.json")], **options).items


def in_bare_v8(script):
    """Discourse declares `details` first, and evaluates a script again for a second hook."""
    with MiniRacer() as v8:
        for part in ("function details() { return '' }", script, script):
            v8.eval(f"{part}\n;null")
        return json.loads(v8.eval("JSON.stringify([invoke({}), details()])"))


def test_a_module_and_its_libraries_become_one_script_for_bare_v8(exported):
    assert in_bare_v8(exported["ai_tool"]["script"]) == [119, ""]


def test_a_small_package_goes_along(host):
    store(host, "import { marked } from 'marked'; export default () => marked.parse('*a*')")
    document = host.export("probe")
    assert reasons_in(document) == []
    assert in_bare_v8(document["ai_tool"]["script"]) == ["<p><em>a</em></p>\n", ""]


def test_a_connection_is_only_for_toolhost(host):
    store(host, "export default () => http.get('/a', { connection: 'shop' })", connections=["shop"])
    assert "It uses a connection" in reasons_in(host.export("probe"))[0]


def test_typescript_only_loses_its_types(host):
    store(host, "function invoke(): number { return 1 }")
    assert host.export("probe")["ai_tool"]["script"] == "function invoke() { return 1 }"


def test_an_import_restores_the_source_and_creates_its_libraries(host, tmp_path, exported):
    emptied(host)
    assert [item.outcome for item in imported(host, tmp_path, exported, preview=True)] == ["created"] * 3
    assert host.modules.libraries.list().items == []
    items = imported(host, tmp_path, exported)
    assert [(item.name, item.todo) for item in items] == [("lib/all", []), ("lib/tax", []), ("probe", [])]
    assert (host.tools.get("probe").spec.script, host.run("probe").output) == (MODULE, 119)
    assert host.services.audit_log.list().items[1].action == "library.import"


def test_an_import_that_fails_leaves_no_library(host, tmp_path, exported):
    emptied(host)
    exported["ai_tool"]["toolhost"]["source"]["script"] = "import 'lib/other'"
    with pytest.raises(ScriptSyntaxError, match="lib/other"):
        imported(host, tmp_path, exported)
    assert host.modules.libraries.list().items == []


def test_an_import_keeps_a_library_that_differs_and_says_so(host, tmp_path, exported):
    add(host, "tax", tax(7), library_id=host.modules.libraries.get("tax").id)
    assert "differs from the one here" in imported(host, tmp_path, exported, force=True)[1].todo[0].message
    assert host.run("probe").output == 107


def test_an_edit_of_the_compiled_script_wins_over_the_source(host, tmp_path, exported):
    emptied(host)
    exported["ai_tool"]["script"] = exported["ai_tool"]["script"].replace("+ 19", "+ 20")
    (item,) = imported(host, tmp_path, exported)
    assert "was edited after the export" in item.todo[0].message
    assert host.run("probe").output == 120


@pytest.mark.parametrize(
    ("library", "reason"),
    [
        ("export default () => new URL(storage.get('a'))", "lib/x uses URL, storage, which Discourse lacks."),
        ("export default () => globalThis.crypto.randomUUID()", "lib/x uses crypto.randomUUID, which"),
        ("const f = (fetch) => 1; export default () => fetch(f)", "lib/x uses fetch, which"),
        ("export default async () => 1", "lib/x is asynchronous"),
        (f"export default () => '{'x' * 99_900}'", "and Discourse takes 100,000."),
        ("export default (storage) => [storage.get('fetch(a)'), crypto.md5('')] // btoa()", None),
        ("export default () => typeof btoa === 'function' ? btoa('a') : ({ URL: 1 }).URL", None),
        ("export default (url) => http.get(url, { headers: {}, timeout: 5 })", "uses a request's timeout,"),
        ("export default (url) => http.post(url, { body: { timeout: 5 } })", None),
    ],
    ids=range(9),
)
def test_what_discourse_cannot_run_is_exported_as_it_is_with_the_reason(host, library, reason):
    add(host, "x", library)
    script = "export { default } from 'lib/x'"
    store(host, script)
    document = host.export("probe")
    assert [reason in each for each in reasons_in(document)] == ([True] if reason else [])
    assert (document["ai_tool"]["script"] == script) == bool(reason)


@pytest.mark.slow
@pytest.mark.parametrize("script", ["export default () => btoa('a')", "const invoke = () => btoa('a')"])
def test_the_command_says_why_not_beside_the_file(host, script):
    store(host, script)
    result = cli("export", "probe")
    assert result.stderr == "probe cannot run in Discourse. The script uses btoa, which Discourse lacks.\n"
    assert json.loads(result.stdout)["ai_tool"]["tool_name"] == "probe"


def test_what_is_left_to_do_is_read_from_libraries_too(host, tmp_path):
    add(host, "ask", "export default () => llm.generate('Hello')")
    tool = store(host, "export { default } from 'lib/ask'")
    document = host.export("probe")
    host.tools.delete(tool.id)
    assert [todo.kind for todo in imported(host, tmp_path, document)[-1].todo] == ["model"]
