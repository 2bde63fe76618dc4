import json

import pytest

from toolhost.tools.signature import ToolSignature
from toolhost.web.html.tool_results import MAX_ROWS, drawing_of

POINT = {
    "type": "struct",
    "fields": [
        {"name": "label", "type": "string"},
        {"name": "is_open", "type": "boolean"},
        {"name": "colour", "type": "color"},
    ],
}


def drawn(returns, value, **more):
    return drawing_of(ToolSignature(tool_name="probe", returns=returns, **more), json.dumps(value))


def test_a_struct_is_a_card_in_the_order_of_its_fields():
    card = drawn(POINT, {"colour": "#fff", "is_open": False, "label": "A"})
    assert card.labels == ["label", "is open", "colour"]
    assert [(part.kind, part.text) for part in card.parts] == [
        ("text", "A"),
        ("text", "No"),
        ("color", "#fff"),
    ]


def test_a_list_of_structs_is_a_table_that_says_how_many_rows_it_leaves_out():
    rows = [{"is_open": True}, *[{"label": "A"}] * (MAX_ROWS + 2)]
    table = drawn({"type": "array", "item_type": POINT}, rows)
    assert (table.kind, table.labels, table.left_out) == ("table", ["label", "is open"], 3)
    assert [cell.text for cell in table.parts[0].parts] == ["", "Yes"]


def test_a_recursive_struct_ends_as_json_below_a_depth():
    node = {"name": "Node", "fields": [{"name": "next", "type": "struct", "struct": "Node"}]}
    value = {}
    for _ in range(10):
        value = {"next": value}
    drawing = drawn({"type": "struct", "struct": "Node"}, value, structs=[node])
    while drawing.kind == "card":
        (drawing,) = drawing.parts
    assert drawing.text.startswith('{"next": ')


@pytest.mark.parametrize(
    ("returns", "value"),
    [
        (None, {"label": "A"}),
        ({"type": "string"}, "A"),
        (POINT, [1]),
        (POINT, {"colour": "red; position: fixed"}),
    ],
)
def test_a_result_without_a_fitting_declared_shape_is_not_drawn(returns, value):
    assert drawn(returns, value) is None
