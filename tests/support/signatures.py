"""Short ways to declare types, and hypothesis strategies for them."""

from hypothesis import strategies as st

from tests.support.scripts import spec_of
from toolhost.tools.types.formats import FORMATS

SCRIPT = "function invoke(params) { return params; }"
NODE = {
    "name": "Node",
    "description": "A node of a tree",
    "fields": [
        {"name": "id", "type": "integer", "required": True},
        {"name": "children", "type": "array", "item_type": {"type": "struct", "struct": "Node"}},
    ],
}


def taking(declared, **fields):
    """A spec with the one parameter `x`, given as a type's name or its declaration."""
    declared = {"type": declared} if isinstance(declared, str) else declared
    return spec_of(SCRIPT, parameters=[{"name": "x", **declared}], **fields)


def fields_of(types):
    def named(rows):
        return [
            {**declared, "name": name, "required": required} for name, (declared, required) in rows.items()
        ]

    names = st.sampled_from(["a", "b", "first name", "größe"])
    return st.dictionaries(names, st.tuples(types, st.booleans()), min_size=1, max_size=3).map(named)


def _described(types):
    return st.builds(lambda declared, text: {**declared, "description": text}, types, st.text(max_size=6))


_NAMES = st.sampled_from(["string", "integer", "number", "boolean", "json", "place", "array", *FORMATS])
_LEAVES = _NAMES.map(lambda name: {"type": name}) | st.sampled_from(
    [
        {"type": "enum", "enum": ["a", ""]},
        {"type": "string", "enum": ["a", "b"]},
        {"type": "number", "enum": ["1", 2.5]},
        {"type": "array", "item_type": "integer", "enum": [1, 2]},
        {"type": "struct", "struct": "Node"},
    ]
)
value_types = st.recursive(
    _described(_LEAVES),
    lambda inner: st.one_of(
        (inner | _NAMES).map(lambda items: {"type": "array", "item_type": items}),
        inner.map(lambda values: {"type": "struct", "item_type": values}),
        fields_of(inner).map(lambda fields: {"type": "struct", "fields": fields}),
    ),
    max_leaves=4,
)
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=4)
    | st.sampled_from(["1", "true", "a", "[1]", '{"id": 1}', "#fff", "2026-01-31"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "b", "id"]), inner),
    max_leaves=5,
)
