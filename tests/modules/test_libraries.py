import pytest

from tests.support.libraries import PRICE, add, tax
from tests.support.scripts import run_script, store
from toolhost import Toolhost
from toolhost.accounts.caller import PYTHON
from toolhost.admin import libraries, secrets
from toolhost.errors import ConflictError, ScriptSyntaxError
from toolhost.personas.toolbox import Toolbox
from toolhost.tools.impact import BreaksToolsError
from toolhost.vault.vault import ToolAlias


@pytest.mark.parametrize(
    "script",
    [
        PRICE,
        "import * as tax from 'lib/tax'; function invoke() { return tax.gross(100) }",
        "const { gross } = require('lib/tax'); function invoke() { return gross(100) }",
        "async function invoke() { return (await import('lib/tax')).gross(100) }",
    ],
)
def test_a_tool_imports_a_library(host, script):
    add(host, "tax", tax(19))
    store(host, script)
    run = host.run("probe")
    assert (run.output, host.runs.get(run.id).modules) == (119, {"lib/tax": "1"})


@pytest.mark.parametrize("name", ["_md", "dateUtils", "date.utils", "tax\n", ""])
def test_a_wrong_name_is_refused_with_the_rule_in_words(host, name):
    with pytest.raises(ValueError, match="only lower-case letters, digits, _ and -, and begin with"):
        add(host, name, tax(19))


def test_a_library_is_loaded_once_a_run_and_keeps_nothing_between_runs(host):
    add(host, "counter", "let n = 0; export const next = () => ++n")
    add(host, "first", "import { next } from 'lib/counter'; export const first = next()")
    store(
        host,
        "import { first } from 'lib/first'; import { next } from 'lib/counter';"
        "export default () => [first, next()]",
    )
    assert [host.run("probe").output for _ in range(3)] == [[1, 2]] * 3


def test_every_node_runs_a_new_version_at_once(host):
    library = add(host, "tax", tax(19))
    store(host, PRICE)
    with Toolhost() as other:
        assert other.run("probe").output == 119
        add(host, "tax", tax(7), library_id=library.id)
        run = other.run("probe")
    assert (run.output, run.modules) == (107, {"lib/tax": "2"})


def test_an_error_inside_a_library_names_its_line(host):
    add(host, "tax", "type N = number\n\nexport function gross(net: N) {\n  throw new Error('no rate')\n}")
    error = run_script(host, PRICE).error
    assert (error.message, error.file, error.line, error.column) == ("no rate", "lib/tax", 4, 9)


def test_a_save_that_breaks_a_test_is_refused_unless_forced(host):
    library = add(host, "tax", tax(19))
    add(host, "prices", "export * from 'lib/tax'")
    tool = store(host, PRICE.replace("lib/tax", "lib/prices"))
    host.tests.keep(tool.id, host.run("probe"), author="test", name="usual rate")

    assert add(host, "tax", tax("10 + 9"), library_id=library.id).impact.tests == 1
    with pytest.raises(BreaksToolsError, match=r"breaks 1 tool: probe \(usual rate\)"):
        add(host, "tax", tax(7), library_id=library.id)
    assert host.run("probe").output == 119

    add(host, "tax", tax(7), library_id=library.id, force=True)
    assert host.run("probe").output == 107
    assert add(host, "tax", tax(8), library_id=library.id).impact.breaks == []
    assert libraries.restore(host, PYTHON, library.id, 1).version == 5
    assert host.run("probe").output == 119


def test_a_library_in_use_is_neither_deleted_nor_renamed(host):
    library = add(host, "tax", tax(19))
    tool = store(host, PRICE)
    with pytest.raises(ConflictError, match="deleted while it is imported by probe"):
        libraries.delete(host, PYTHON, library.id)
    with pytest.raises(ConflictError, match="renamed while it is imported by probe"):
        add(host, "vat", tax(19), library_id=library.id)

    host.tools.save(tool.spec.changed(script="const invoke = () => 1"), author="test", tool_id=tool.id)
    libraries.delete(host, PYTHON, library.id)
    with pytest.raises(ScriptSyntaxError, match="no library lib/tax"):
        host.tools.restore(tool.id, 1, author="test")


def test_libraries_cannot_import_each_other_in_a_circle(host):
    first = add(host, "a", "export const a = 1")
    add(host, "b", "export * from 'lib/a'")
    with pytest.raises(ScriptSyntaxError, match="lib/a would import itself, through lib/b"):
        add(host, "a", "export * from 'lib/b'", library_id=first.id)


def test_a_save_does_not_undo_one_that_it_did_not_see(host):
    library = add(host, "tax", tax(19))
    add(host, "tax", tax(7), library_id=library.id, base_version=1)
    with pytest.raises(ConflictError, match="saved version 2 of lib/tax"):
        add(host, "tax", tax(0), library_id=library.id, base_version=1)


def test_a_secret_may_go_to_a_host_that_a_library_names(host, web_server):
    add(host, "shop", f"export const get = (url = '{web_server.url}/') => http.get(url + secrets.get('key'))")
    script = "import { get } from 'lib/shop'; export default () => get().status"
    private = [web_server.url.removeprefix("http://")]
    tool = store(host, script, secret_contracts=[{"alias": "key"}], private_hosts=private)
    secrets.save(
        host, PYTHON, "shop", "a-long-enough-secret", None, [ToolAlias(tool_id=tool.id, alias="key")]
    )
    assert host.run("probe").error is None


def test_a_hook_that_a_library_provides_is_seen(host):
    add(host, "hooks", "export const customContext = () => 'Hello'; export const invoke = () => 1")
    store(host, "export * from 'lib/hooks'")
    (offered,) = Toolbox(host.services, host.tools.get_named, host.runner).gather([host.tools.get("probe")])
    assert (offered.mentions("customContext"), offered.mentions("customSystemMessage")) == (True, False)


@pytest.mark.parametrize(
    ("library", "imported", "missing"),
    [
        ("export const { a, b: [c] } = { a: 1, b: [2] }", "{ c as x }", None),
        ("export const { a, b: [c] } = { a: 1, b: [2] }", "{ b as x }", "b"),
        ("const a = 2; export { a as x }; export type T = 1", "{ x, T }", None),
        ("export function X() {}", "x", "default"),
        ("export default 2", "{ x }", "x"),
        ("module.exports = { x: 2 }", "{ x }", None),
        ("export * from 'lib/inner'", "{ x }", None),
    ],
)
def test_a_name_that_a_library_does_not_export_is_refused(host, library, imported, missing):
    add(host, "inner", "export const x = 2")
    add(host, "outer", library)
    script = f"\nimport {imported} from 'lib/outer'; export default () => x"
    if missing is None:
        assert run_script(host, script).output == 2
        return
    with pytest.raises(ScriptSyntaxError, match=f"lib/outer does not export '{missing}'") as refusal:
        store(host, script)
    assert refusal.value.line == 2


def test_an_export_in_use_cannot_be_dropped_even_where_no_test_shows_it(host):
    library = add(host, "tax", tax(19))
    store(host, PRICE)
    with pytest.raises(BreaksToolsError):
        add(host, "tax", "export const renamed = 1", library_id=library.id)


def test_an_unhandled_rejection_names_the_library_and_its_line(host):
    add(host, "late", "type A = 1\nexport async function fail() {\n  throw new Error('lost')\n}")
    run = run_script(host, "import { fail } from 'lib/late'; export default () => void fail()")
    assert [line.message for line in run.logs] == [
        "Unhandled promise rejection: Error: lost (line 3 of lib/late)"
    ]


@pytest.mark.parametrize(
    ("script", "details"),
    [
        ("export * from 'lib/whole'", "Of the library."),
        ("export { invoke, details } from 'lib/whole'", "Of the library."),
        ("import * as whole from 'lib/whole'; export default whole", "Of the library."),
        ("module.exports = require('lib/whole')", "Of the library."),
        ("export { invoke } from 'lib/whole'; function details() { return 'Its own.' }", "Its own."),
        ("export { invoke } from 'lib/whole'", ""),
    ],
)
def test_details_count_wherever_the_script_takes_them_from(host, script, details):
    add(host, "whole", "export const invoke = () => 1; export const details = () => 'Of the library.'")
    store(host, script)
    run = host.run("probe")
    assert (run.error, run.output, run.details) == (None, 1, details)
