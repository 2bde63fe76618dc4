import json

import pytest
from hypothesis import given, settings
from jsonschema import validate

from tests.support.scripts import spec_of
from tests.support.signatures import NODE, SCRIPT, json_values, taking, value_types
from toolhost.errors import ArgumentsError

ID = 1234567890123456789
INTEGERS = {"type": "array", "item_type": "integer"}
STRINGS = {"type": "array", "item_type": "string"}
TREE = {"type": "struct", "struct": "Node"}


def converted(declared, value):
    return taking(declared, structs=[NODE]).check_arguments({"x": value})["x"]


@pytest.mark.parametrize(
    ("declared", "value", "expected"),
    [
        ("number", "1", 1),
        ("number", " -1.5e2 ", -150.0),
        ("number", 0, 0),
        ("number", 6.02e23, 6.02e23),
        ("integer", "007", 7),
        ("integer", 3.0, 3),
        ("boolean", "false", False),
        ("boolean", "True", True),
        ("boolean", False, False),
        ("boolean", 0, False),
        ("string", "", ""),
        ("string", 42, "42"),
        ("string", True, "true"),
        ("string", {"a": ["é"]}, '{"a":["é"]}'),
        ("string", '"<b>&amp;</b>"', '"<b>&amp;</b>"'),
        ("string", "[1]", "[1]"),
        (INTEGERS, '[1, "2"]', [1, 2]),
        (INTEGERS, 5, [5]),
        (STRINGS, "[urgent] call back", ["[urgent] call back"]),
        ("array", [1, "2", None, "[3]"], [1, "2", None, "[3]"]),
        ("json", '{"a": [1]}', {"a": [1]}),
        ("json", "12", "12"),
        ({"type": "integer", "enum": ["1", "2"]}, "2", 2),
        ({"type": "array", "enum": ["a", "b"]}, '["b"]', ["b"]),
        (TREE, '{"id": "1", "children": [{"id": 2, "more": 3}]}', {"id": 1, "children": [{"id": 2}]}),
        ({"type": "struct", "item_type": "number"}, {"any key": "1.5"}, {"any key": 1.5}),
        ("place", {"name": "Pier 39", "placeId": "p"}, {"name": "Pier 39", "placeId": "p"}),
    ],
)
def test_a_value_is_converted_by_its_declared_type_only(declared, value, expected):
    assert repr(converted(declared, value)) == repr(expected)


@pytest.mark.parametrize(
    ("declared", "value", "message"),
    [
        ("integer", 3.5, "x: expected an integer, got 3.5"),
        ("integer", True, "x: expected an integer, got true"),
        ("number", "1,5", 'x: expected a number, got "1,5"'),
        ("number", "1e999", 'x: expected a number, got "1e999"'),
        ("number", float("nan"), "x: expected a number, got NaN"),
        ("boolean", "maybe", 'x: expected true or false, got "maybe"'),
        ({"type": "enum", "enum": ["a", "b"]}, "c", 'x: expected one of "a", "b", got "c"'),
        (INTEGERS, [1, None], "x[1]: expected an integer, got null"),
        (
            TREE,
            {"id": 1, "children": [{}]},
            "x.children[0].id: is required: expected an integer, got nothing",
        ),
        (TREE, [], "x: expected an object, got []"),
        ("json", {"a b": {1, 2}}, 'x["a b"]: expected a JSON value, got a value of type set'),
        ("integer", "s" * 500, "x: expected an integer, got a string of 500 characters"),
    ],
)
def test_a_refusal_names_the_field_what_was_expected_and_what_came(declared, value, message):
    with pytest.raises(ArgumentsError) as refusal:
        converted(declared, value)
    assert str(refusal.value) == f"Invalid arguments: {message}"


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        (
            "datetime",
            ["2026-01-31T09:30:00", "2026-01-31T09:30:00.5+02:00", "2026-01-31"],
            ["2026-02-30", "20260131"],
        ),
        ("timestamp_range", ["1700000000000|1700086400000"], ["2|1", "1700000000000", 5]),
        ("color", ["#4CAF50", "#fff", "#4caf5080"], ["green", "4CAF50", "#fff\n"]),
        ("lat_lng", ["37.7749,-122.4194", "0, 180"], ["91,0", "0,181", "37.7"]),
        ("image_path", ["upload://a.png", "https://example.com/a"], [" ", 7]),
    ],
)
def test_formatted_strings_pass_untouched_or_are_refused(kind, good, bad):
    assert [converted(kind, value) for value in good] == good
    for value in bad:
        with pytest.raises(ArgumentsError, match="x: expected"):
            converted({"type": kind, "required": True}, value)


@pytest.mark.parametrize("raw", ["", " ", None, "null", "{}", '""', {}, {"undeclared": 1}, {"x": None}])
def test_every_way_to_say_nothing_means_no_arguments(raw):
    assert taking("string").check_arguments(raw) == {}


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ('{"x": ', "not valid JSON.*column 7"),
        ("[1]", r"must be a JSON object, got \[1\]"),
        ("[" * 100_000, "deeply"),
    ],
    ids=["cut off", "list", "deep"],
)
def test_arguments_that_are_no_object_are_refused(raw, cause):
    with pytest.raises(ArgumentsError, match=cause):
        taking("json").check_arguments(raw)


def test_arguments_that_were_encoded_twice_are_read():
    assert taking("integer").check_arguments(json.dumps('{"x": 1}')) == {"x": 1}


def test_a_value_that_contains_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(ArgumentsError, match="nested too deeply"):
        converted("json", loop)


def test_all_wrong_fields_are_named_at_once():
    parameters = [{"name": "a", "type": "number", "required": True}, {"name": "b", "type": "boolean"}]
    with pytest.raises(ArgumentsError, match=r"a: is required.*got null; b: expected true or false"):
        spec_of(SCRIPT, parameters=parameters).check_arguments({"a": None, "b": 2})


@pytest.mark.parametrize(
    "raw", [{"x": ID}, f'{{"x": {ID}}}', f'{{"x": {ID}.0}}', '{"x": 1.234567890123456789e18}']
)
def test_a_long_id_is_exact_in_a_string(raw):
    assert taking("string").check_arguments(raw) == {"x": str(ID)}


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("integer", float(ID)),
        ("number", str(ID)),
        ("number", f"{ID}.0"),
        ("string", float(ID)),
    ],
)
def test_a_long_id_is_refused_wherever_it_would_be_rounded(declared, value):
    with pytest.raises(ArgumentsError, match="rounded"):
        converted(declared, value)


@pytest.mark.parametrize("value", [ID, str(ID), f"{ID}.0"])
def test_a_long_id_is_exact_in_an_integer(value):
    assert converted("integer", value) == ID
    assert converted(TREE, {"id": 1, "children": [{"id": value}]})["children"] == [{"id": ID}]


@pytest.mark.parametrize("blank", ["", " "])
@pytest.mark.parametrize(
    "declared", ["integer", "number", "boolean", "datetime", {"type": "enum", "enum": ["a"]}, STRINGS, TREE]
)
def test_a_blank_for_an_optional_value_that_cannot_be_blank_counts_as_left_out(declared, blank):
    assert taking(declared, structs=[NODE]).check_arguments({"x": blank}) == {}


def test_a_blank_is_kept_where_it_is_a_value_and_refused_where_one_is_required():
    assert [converted(kind, "") for kind in ("string", "json", {"type": "enum", "enum": ["", "a"]})] == [
        ""
    ] * 3
    with pytest.raises(ArgumentsError, match='x: expected an integer, got ""'):
        converted({"type": "integer", "required": True}, "")


@pytest.mark.parametrize("required", [True, False])
@pytest.mark.parametrize("declared", [{"type": "json"}, {"type": "enum", "enum": ["a"]}, STRINGS, TREE])
def test_null_is_a_value_of_a_nullable_field(declared, required):
    spec = taking(declared | {"nullable": True, "required": required}, structs=[NODE])
    assert spec.check_arguments({"x": None}) == {"x": None}
    validate({"x": None}, spec.input_schema())


def test_a_nullable_field_that_is_left_out_stays_out_and_items_can_be_nullable():
    assert taking({"type": "integer", "nullable": True}).check_arguments({}) == {}
    items = {"type": "integer", "nullable": True}
    assert converted({"type": "array", "item_type": items}, ["1", None]) == [1, None]


@settings(max_examples=200)
@given(value_types, json_values)
def test_what_passes_fits_the_declared_type_and_passes_again_unchanged(declared, value):
    spec = taking(declared, structs=[NODE], returns=declared)
    try:
        checked = spec.check_arguments({"x": value})
    except ArgumentsError:
        return
    assert spec.check_arguments(json.dumps(checked, allow_nan=False)) == checked
    if checked:
        spec.check_result(checked["x"])
        validate(checked["x"], spec.output_schema())
