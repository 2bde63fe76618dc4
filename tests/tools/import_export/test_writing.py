import json

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.exports import file_for, file_of
from tests.support.scripts import run_script, spec_of
from tests.support.signatures import NODE, SCRIPT, fields_of, taking, value_types
from toolhost.tools.import_export.reading import tools_in

FIVE = {"string": str, "number": int | float, "integer": int, "boolean": bool, "array": ()}


def read_back(document):
    return tools_in(file_of(document))[0]


@settings(max_examples=80)
@given(fields_of(value_types), st.none() | value_types, st.booleans())
def test_an_export_keeps_to_discourses_rules_and_comes_back_whole(parameters, returns, flag):
    ours = {"returns": returns, "structs": [NODE], "parallel_safe": flag, "loading_message": "Wait"}
    spec = spec_of(SCRIPT, parameters=parameters, allowed_hosts=["a.example"], **ours)
    document = file_for(spec)

    for parameter in document["ai_tool"]["parameters"]:
        assert set(parameter) <= {"name", "type", "description", "required", "enum", "item_type"}
        assert {parameter["type"], parameter.get("item_type", "string")} <= set(FIVE)
        assert parameter["description"].strip()
        assert all(isinstance(value, FIVE[parameter["type"]]) for value in parameter.get("enum", []))
    assert (read_back(document).spec, read_back(document).changes) == (spec, ())


def test_a_tool_with_plain_types_is_written_as_it_is():
    parameter = {"name": "x", "type": "array", "item_type": "number", "description": "X", "required": True}
    entry = file_for(spec_of(SCRIPT, parameters=[parameter]))["ai_tool"]
    assert (entry["parameters"], entry["script"], entry["toolhost"]) == ([parameter], SCRIPT, {"format": 1})


def test_the_script_gets_its_objects_where_only_the_five_types_are_known(host):
    tree = {"type": "struct", "struct": "Node"}
    parameters = [{"name": "one", **tree}, {"name": "many", "type": "array", "item_type": tree}]
    entry = file_for(spec_of(SCRIPT, parameters=parameters, structs=[NODE]))["ai_tool"]
    assert (
        entry["parameters"][0]["description"] == "As JSON text: Node {id: integer, children?: list of Node}"
    )

    sent = {"one": '{"id": 1}', "many": ['{"id": 2}']}
    run = run_script(host, entry["script"], sent, parameters=entry["parameters"])
    assert run.output == {"one": {"id": 1}, "many": [{"id": 2}]}


def test_a_parameter_edited_in_the_file_wins_over_its_rich_original():
    document = file_for(taking("color"))
    document["ai_tool"]["parameters"][0]["type"] = "integer"
    tool = read_back(document)
    assert tool.spec.parameters[0].type == "integer"
    assert "x was edited" in tool.changes[0]


def test_private_hosts_are_not_exported():
    assert "intranet" not in json.dumps(file_for(spec_of(SCRIPT, private_hosts=["intranet.example"])))
