import json

from tests.support.exports import file_for, file_of
from tests.support.projects import command
from tests.support.scripts import store
from toolhost.accounts.caller import CLI
from toolhost.admin import imports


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


def test_an_import_says_what_broke(host, tmp_path):
    (file := tmp_path / "probe.json").write_text(json.dumps(file_for(with_two_tests(host))))
    told = " ".join(command("import", file, "--force").split())
    assert (
        "FAIL probe: One output (- expected, + got): -1 +2 Replayed 2 tests. This version breaks 1." in told
    )
