import re

import pytest
from hypothesis import given, settings
from jsonschema import Draft202012Validator, validate
from pydantic import ValidationError

from tests.support.scripts import spec_of
from tests.support.signatures import NODE, SCRIPT, fields_of, taking, value_types


def test_discourse_parameters_become_a_plain_schema():
    parameters = [
        {"name": "size", "type": "number", "description": "How big", "enum": ["1", "2.5"], "required": True},
        {"name": "tags", "type": "array"},
    ]
    assert spec_of(SCRIPT, parameters=parameters).input_schema() == {
        "type": "object",
        "properties": {
            "size": {"type": "number", "enum": [1, 2.5], "description": "How big"},
            "tags": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["size"],
    }


def test_a_format_is_explained_after_the_description():
    schema = taking({"type": "color", "description": "Of the badge"}).input_schema()
    assert schema["properties"]["x"]["description"] == "Of the badge. Format: a hex colour, such as #4CAF50"


def test_only_recursive_structs_need_references():
    forest = {"name": "Forest", "fields": [{"name": "tree", "type": "struct", "struct": "Node"}]}
    schema = taking({"type": "struct", "struct": "Forest"}, structs=[forest, NODE]).input_schema()
    assert schema["properties"]["x"]["properties"] == {"tree": {"$ref": "#/$defs/Node"}}
    assert list(schema["$defs"]) == ["Node"]
    validate({"x": {"tree": {"id": 1, "children": [{"id": 2}]}}}, schema)


def test_a_long_tool_name_is_kept_and_models_get_a_stable_alias():
    first, second = (spec_of(SCRIPT, "n" * 70 + end) for end in "ab")
    assert first.model_name == "n" * 55 + "_" + first.model_name[-8:]
    assert first.model_name == spec_of("1", first.tool_name).model_name != second.model_name
    assert spec_of(SCRIPT, "n" * 64).model_name == "n" * 64


def test_a_parameter_name_that_providers_refuse_gets_an_alias_and_the_script_its_own():
    spec = spec_of(SCRIPT, parameters=[{"name": "first name", "type": "string", "required": True}])
    (alias,) = spec.input_schema()["required"]
    assert (
        spec.check_arguments({alias: "A"}) == spec.check_arguments({"first name": "A"}) == {"first name": "A"}
    )


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        ({"type": "document"}, "Input should be 'string'"),
        ({"type": "string", "enum": []}, "enum cannot be empty"),
        ({"type": "integer", "enum": [1, "1"]}, "enum values must be unique"),
        ({"type": "integer", "enum": ["one"]}, "must be of the type integer"),
        ({"type": "color", "enum": ["#fff"]}, "can have an enum"),
        ({"type": "enum"}, "needs its values"),
        ({"type": "string", "item_type": "string"}, "has an item_type"),
        ({"type": "array", "item_type": "struct"}, "needs its fields"),
        ({"type": "struct"}, "either its own fields"),
        ({"type": "struct", "struct": "Lost"}, "no struct is named 'Lost'"),
        ({"type": "struct", "fields": [{"name": "a", "type": "json"}] * 2}, "names must be unique"),
    ],
)
def test_a_wrong_declaration_is_refused(declared, cause):
    with pytest.raises(ValidationError, match=cause):
        taking(declared)


def test_structs_that_double_at_every_level_are_refused_before_they_are_written_out():
    structs = [
        {
            "name": f"S{n}",
            "fields": [{"name": name, "type": "struct", "struct": f"S{n + 1}"} for name in "ab"],
        }
        for n in range(30)
    ]
    with pytest.raises(ValidationError, match="5000 parts"):
        taking({"type": "struct", "struct": "S0"}, structs=[*structs, {"name": "S30", "fields": []}])


def nodes_of(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for node in inner + [schema[key] for key in ("items", "additionalProperties") if key in schema]:
        yield from nodes_of(node)


@settings(max_examples=50)
@given(fields_of(value_types))
def test_no_schema_has_what_providers_refuse(parameters):
    schema = spec_of(SCRIPT, parameters=parameters, structs=[NODE]).input_schema()
    Draft202012Validator.check_schema(schema)
    for node in nodes_of(schema):
        assert node.get("enum") != []
        assert node.get("type") != "array" or node["items"]
        assert all(re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", key) for key in node.get("properties", {}))
