"""A server may send any schema at all."""

from hypothesis import given, settings
from hypothesis import strategies as st

from toolhost.connections.mcp.definition import McpDefinition
from toolhost.errors import ArgumentsError
from toolhost.tools.from_mcp import new_spec
from toolhost.tools.spec import ToolSpec

KEYS = (
    "type",
    "properties",
    "items",
    "required",
    "anyOf",
    "allOf",
    "enum",
    "$ref",
    "default",
    "pattern",
    "a",
)
WORDS = ("object", "array", "string", "integer", "null", "#", "#/properties/a", "other.json", "a", "(", "")
VALUES = st.recursive(
    st.sampled_from([*WORDS, None, True, 0, 1.5, 2**64]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(name=st.text(max_size=80), member=VALUES, argument=VALUES)
def test_any_tool_can_be_picked_and_is_stored_exactly(name, member, argument):
    schema = {"type": "object", "properties": {"a": member, name: member}}
    definition = McpDefinition(name=name, input_schema=schema, output_schema=schema)
    spec = ToolSpec.model_validate_json(new_spec("shop", definition, ()).model_dump_json())
    assert (spec.input_schema(), spec.output_schema()) == (schema, schema)
    try:
        sent = spec.check_arguments({"a": argument, "unknown": argument})
    except ArgumentsError:
        return
    assert sent["unknown"] == argument
