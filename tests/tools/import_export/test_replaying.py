import json

import pytest

from tests.support.exports import file_for, file_of
from tests.support.libraries import PRICE, add, tax
from tests.support.projects import command
from tests.support.scripts import store
from toolhost.accounts.caller import CLI
from toolhost.admin import imports, libraries, tools
from toolhost.errors import OutdatedError
from toolhost.tools.impact import BreaksToolsError


def with_two_tests(host):
    """Its test `One` passes, and `Old` fails already."""
    tool = store(host, "function invoke() { return 0 }")
    host.tests.keep(tool.id, host.run("probe"), author="ada", name="Old")
    spec = tool.spec.changed(script="function invoke() { return 1 }")
    host.tools.save(spec, author="ada", tool_id=tool.id)
    host.tests.keep(tool.id, host.run("probe"), author="ada", name="One")
    return spec.changed(script="function invoke() { return 2 }")


def test_a_preview_says_what_would_break(host):
    (item,) = imports.import_exports(host, CLI, [file_of(file_for(with_two_tests(host)))], preview=True).items
    assert (item.outcome, item.tests, [each.test.name for each in item.broken]) == ("clash", 2, ["One"])
    assert host.run("probe").output == 1


def test_an_import_that_breaks_a_test_is_refused_unless_that_is_allowed(host, tmp_path):
    (file := tmp_path / "probe.json").write_text(json.dumps(file_for(with_two_tests(host))))
    told = " ".join(command("import", file, "--force", status=1).split())
    assert "FAIL probe: One output (- expected, + got): -1 +2" in told and "--allow-failures" in told
    with pytest.raises(BreaksToolsError, match=r"this import breaks 1 tool: probe \(One\)\."):
        host.import_file(file, force=True)
    assert (host.tools.get("probe").version, host.run("probe").output) == (2, 1)
    assert "This version breaks 1." in command("import", file, "--force", "--allow-failures")
    assert host.run("probe").output == 2
    assert "Saved despite 1 failing test." in command("audit")


def test_a_test_that_fails_already_stops_no_import(host):
    spec = with_two_tests(host).changed(script="function invoke() { return 2 - 1 }")
    (item,) = imports.import_exports(host, CLI, [file_of(file_for(spec))], force=True).items
    assert (item.outcome, item.version, item.tests, item.broken) == ("updated", 3, 2, [])


def test_the_tests_run_with_a_library_that_the_file_brings(host):
    library, tool = add(host, "tax", tax(19)), store(host, PRICE)
    file = file_of(host.export("probe"))
    host.tools.delete(tool.id)
    libraries.delete(host, CLI, library.id)
    with_two_tests(host)
    with pytest.raises(BreaksToolsError) as refusal:
        imports.import_exports(host, CLI, [file], force=True)
    assert [each.verdict.run.output for each in refusal.value.impact.breaks] == [119]
    assert host.modules.libraries.list().items == []


def test_an_edit_made_while_the_tests_run_stops_the_import(host, monkeypatch):
    file = file_of(file_for(with_two_tests(host)))

    def edit_meanwhile(*_):
        tools.update(host, CLI, "probe", lambda spec: spec.changed(description="Theirs."))
        return 0, []

    monkeypatch.setattr(host.tests, "broken_by", edit_meanwhile)
    with pytest.raises(OutdatedError, match="probe has changed meanwhile"):
        imports.import_exports(host, CLI, [file], force=True)
    assert host.tools.get("probe").spec.description == "Theirs."
