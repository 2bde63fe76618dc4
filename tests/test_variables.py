import json

import pytest
from click.testing import CliRunner

from tests.support.scripts import output_of, run_body, spec_of, store
from toolhost.accounts.caller import CLI, PYTHON
from toolhost.admin import libraries, variables
from toolhost.cli.root import root
from toolhost.errors import InvalidError
from toolhost.modules.libraries import LibrarySpec
from toolhost.tools.code import code_tool
from toolhost.tools.run import RunOptions
from toolhost.tools.spec import Tool
from toolhost.variables import names_read_by

LINK = "function invoke() { return vars.get('jira') + '/browse/BUG-7' }"


def var(*args):
    return CliRunner().invoke(root, ["var", *args])


def test_a_value_reaches_the_result_unmasked(host):
    variables.save(host, CLI, "jira", "https://jira.example.com")
    assert output_of(host, "return vars.get('jira') + '/browse'") == "https://jira.example.com/browse"


def test_one_that_is_not_set_says_how_to_set_it(host):
    assert "`toolhost var set jira VALUE`" in run_body(host, "return vars.get('jira')").error.message
    assert output_of(host, "try { vars.get('jira') } catch (error) { return error.code }") == "not_found"


def test_an_older_script_keeps_its_own_vars(host):
    script = "var vars = vars || {a: 1}; function invoke() { return vars.a }"
    assert host.runner.run(Tool(spec_of(script)), {}, RunOptions(caller=PYTHON)).output == 1


def test_a_models_code_cannot_read_them(host):
    variables.save(host, CLI, "jira", "x")
    run = host.runner.run(code_tool({}.get), {"code": "return vars.get('jira')"}, RunOptions(caller=PYTHON))
    assert "vars is not defined" in run.error.message


def test_a_saved_test_needs_no_variable_and_never_gets_anothers_value(host):
    variables.save(host, CLI, "jira", "https://jira.example.com")
    tool = store(host, LINK)
    host.tests.keep(tool.id, host.run("probe"), author="test")
    variables.delete(host, CLI, "jira", force=True)
    variables.save(host, CLI, "wiki", "https://jira.example.com")

    def verdict(script):
        return host.tests.run_all(Tool(spec_of(script), tool.id)).verdicts[0]

    assert verdict(LINK).matches
    assert verdict(f"vars.get('jira'); {LINK}").matches
    other = verdict(LINK.replace("jira", "wiki"))
    assert (other.matches, [call.name for call in other.missing]) == (False, ["vars.get"])


def test_names_are_found_where_they_are_written_out():
    script = """// vars.get("old")
        vars.get("a"); vars?.get( 'b.c' ); `${vars.get(`d`)}`; vars.get("e" + x); myvars.get("f")"""
    assert names_read_by(script) == {"a", "b.c", "d"}


@pytest.mark.parametrize(
    ("name", "value"), [("a b", ""), ("", ""), ("a", "\0"), ("a", "x" * 10_001)], ids=range(4)
)
def test_bad_input_is_refused(host, name, value):
    with pytest.raises(InvalidError, match="variable's"):
        variables.save(host, CLI, name, value)


def test_the_command_sets_lists_and_deletes(host):
    store(host, LINK)
    libraries.save(host, CLI, LibrarySpec(name="links", script="export const at = () => vars.get('jira')"))
    assert "jira is not set, and is read by probe, lib/links." in var("list").stderr
    var("set", "jira", "-1")
    assert var("show", "jira").stdout == "-1\n"
    assert json.loads(var("list", "--json").stdout)[0]["used_by"] == ["probe", "lib/links"]
    assert "is read by probe, lib/links" in var("delete", "jira").stderr
    assert var("delete", "jira", "--force").exit_code == 0
    logged = [entry.action for entry in host.services.audit_log.list().items]
    assert logged[:2] == ["variable.delete", "variable.set"]


def test_a_hook_of_a_tool_that_needs_approval_reads_one(host):
    variables.save(host, CLI, "jira", "https://jira.example.com")
    tool = store(host, "const customContext = () => vars.get('jira')", requires_approval=True)
    run = host.runner.run(tool, None, RunOptions(entry="customContext", caller=PYTHON))
    assert run.output == "https://jira.example.com"
