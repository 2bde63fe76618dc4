import pytest
from jsonschema import validate

from tests.support.scripts import run_body, spec_of
from tests.support.signatures import NODE, SCRIPT
from toolhost.errors import ResultError

TREE = {"type": "struct", "struct": "Node", "description": "The root"}


def returning(declared):
    return spec_of(SCRIPT, returns=declared, structs=[NODE])


def test_the_return_type_is_appended_to_the_description():
    assert returning(TREE).description_for_model == (
        "A tool under test.\n\nReturns: Node {id: integer, children?: list of Node}. The root"
    )
    assert returning(None).description_for_model == "A tool under test."


def test_a_result_may_have_more_keys_and_null_for_an_optional_field():
    spec, result = returning(TREE), {"id": 1.0, "children": None, "more": True}
    spec.check_result(result)
    validate(result, spec.output_schema())
    assert spec.output_schema()["type"] == "object"


@pytest.mark.parametrize(
    ("declared", "value", "cause"),
    [
        ({"type": "integer"}, "1", 'expected an integer, got "1"'),
        ({"type": "string"}, 1, "expected a string, got 1"),
        ({"type": "string"}, None, "expected a string, got null"),
        ({"type": "number"}, True, "expected a number, got true"),
        ({"type": "array"}, "[]", "expected a list"),
        (TREE, '{"id": 1}', "expected an object"),
        (TREE, {"id": 1, "children": [{"id": 1.5}]}, r"children\[0\].id: expected an integer"),
    ],
)
def test_a_result_is_never_converted(declared, value, cause):
    with pytest.raises(ResultError, match=cause):
        returning(declared).check_result(value)


def test_null_is_a_json_value():
    spec = returning({"type": "struct", "fields": [{"name": "a", "type": "json", "required": True}]})
    spec.check_result({"a": None})
    with pytest.raises(ResultError, match="a: is required"):
        spec.check_result({})


def test_a_run_ends_with_the_kind_of_the_check_that_failed(host):
    fields = {"parameters": [{"name": "n", "type": "integer"}], "returns": {"type": "integer"}}
    assert run_body(host, "return params.n + 1", {"n": "1"}, **fields).output == 2
    assert run_body(host, "return params.n", {"n": "x"}, **fields).error.kind == "arguments"
    assert run_body(host, "return 'one'", {}, **fields).error.kind == "result"
