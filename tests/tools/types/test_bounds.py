import json
import re
from typing import Annotated

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field, StringConstraints

from tests.support.exports import file_for
from tests.support.openapi_files import file_of, parameter
from tests.support.scripts import run_script, spec_of
from toolhost import tool
from toolhost.errors import ArgumentsError, InvalidError, ResultError
from toolhost.tools.from_openapi import Api, Choices, create_tools
from toolhost.tools.import_export.files import read_export
from toolhost.tools.import_export.reading import tools_in
from toolhost.tools.python.collecting import collect_tools
from toolhost.tools.types.patterns import compiled

ECHO = "function invoke(params) { return params }"
PARAMETERS = [
    {"name": "count", "type": "integer", "minimum": 1, "maximum": 10, "default": "5"},
    {"name": "code", "type": "string", "pattern": r"^\d+$", "maxLength": 3},
    {
        "name": "tags",
        "type": "array",
        "item_type": {"type": "string", "min_length": 2},
        "max_length": 2,
        "default": [],
    },
    {"name": "loud", "type": "boolean", "default": False},
]
DEFAULTS = {"count": 5, "tags": [], "loud": False}
PIECES = r"a \d \w+ \W? [\d.]* [^\w] [a&&b] [\[a] \b . (a|1) {x \< é{2} ^"


def declaring(*parameters, **fields):
    return spec_of(ECHO).changed(parameters=parameters, **fields)


def test_the_schema_has_bounds_and_defaults():
    assert declaring(*PARAMETERS).input_schema()["properties"] == {
        "count": {"type": "integer", "minimum": 1, "maximum": 10, "default": 5},
        "code": {"type": "string", "pattern": r"^\d+$", "maxLength": 3},
        "tags": {"type": "array", "items": {"type": "string", "minLength": 2}, "maxItems": 2, "default": []},
        "loud": {"type": "boolean", "default": False},
    }


def test_a_default_takes_the_place_of_what_is_left_out():
    spec = declaring(*PARAMETERS)
    spec.check_arguments({})["tags"].append("changed")
    assert spec.check_arguments({"count": "", "code": "", "loud": None}) == DEFAULTS
    assert spec.check_arguments({"count": 10, "code": 123}) == DEFAULTS | {"count": 10, "code": "123"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"count": 0}, "count: expected an integer (1 to 10), got 0"),
        ({"count": "11"}, 'count: expected an integer (1 to 10), got "11"'),
        ({"code": "1234"}, r"code: expected a string (at most 3 characters, matching /^\d+$/)"),
        ({"code": "١٢"}, "code: expected"),
        ({"code": "12\n"}, "code: expected"),
        ({"tags": ["ab"] * 3}, "tags: expected a list (at most 2 items)"),
        ({"tags": ["😀"]}, "tags[0]: expected a string (at least 2 characters)"),
    ],
)
def test_a_value_outside_its_bounds_is_refused(arguments, message):
    with pytest.raises(ArgumentsError, match=re.escape(message)):
        declaring(*PARAMETERS).check_arguments(arguments)


def test_a_result_is_held_to_its_bounds():
    with pytest.raises(ResultError, match="at least 0"):
        declaring(returns={"type": "number", "minimum": 0}).check_result(-0.5)


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"type": "string", "pattern": "a(?!b)"}, "a lookahead"),
        ({"type": "string", "pattern": "(?<=a)b"}, "a lookbehind"),
        ({"type": "string", "pattern": r"(a)\1"}, "a backreference"),
        ({"type": "string", "pattern": "(a"}, "unclosed group"),
        ({"type": "string", "pattern": "((a{999}){999}){999}"}, "size limit"),
        ({"type": "string", "minimum": 1}, "minimum is only for the type integer or number"),
        ({"type": "number", "minimum": 2, "maximum": 1}, "minimum cannot be more than maximum"),
        ({"type": "integer", "minimum": 1, "default": 0}, "the default of x does not fit"),
        ({"type": "json", "default": [2**60]}, "rounded"),
    ],
)
def test_a_wrong_declaration_is_refused_by_name(declared, message):
    with pytest.raises(InvalidError, match=message):
        declaring({"name": "x", **declared})


def test_no_pattern_can_be_made_to_work_for_long():
    def check(pattern, *texts):
        declared = {"name": "x", "type": "array", "item_type": {"type": "string", "pattern": pattern}}
        return declaring(declared).check_arguments({"x": texts})

    assert check("^.{1,5000}$", "é" * 5000)
    with pytest.raises(ArgumentsError, match="expected"):
        check("^(a+)+$", "a" * 100_000 + "!")
    with pytest.raises(ArgumentsError, match="too much text"):
        check("a[ab]{3000}c|!", *["!" * 4000] * 2)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=4), st.text("ab1é٣.&[{x<_", min_size=1, max_size=5))
@pytest.mark.filterwarnings("ignore:Possible")
def test_a_pattern_means_what_it_does_in_an_ascii_engine(parts, text):
    pattern = "".join(parts)
    assert compiled(pattern).occurs_in(text) == bool(re.search(pattern, text, re.ASCII))


def test_an_export_applies_its_defaults_in_discourse_and_comes_back_whole(host, tmp_path):
    spec = declaring(*PARAMETERS)
    exported = file_for(spec)
    count = exported["ai_tool"]["parameters"][0]
    assert count == {
        "name": "count",
        "type": "integer",
        "description": "1 to 10. Default: 5",
        "required": False,
    }
    assert run_script(host, exported["ai_tool"]["script"]).output == DEFAULTS
    (tmp_path / "t.json").write_text(json.dumps(exported))
    assert tools_in(read_export(tmp_path / "t.json"))[0].spec == spec


def test_a_python_function_shows_its_constraints_and_keeps_its_own_checks():
    class Page(BaseModel):
        size: int = Field(20, gt=0, le=100)

    @tool
    def find(
        code: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2, pattern=r"^\w+$")],
        page: Page | None = None,
        share: Annotated[float, Field(lt=1)] | None = 0.5,
        marker: str = object(),
    ):
        """Finds."""

    (found,) = collect_tools([find])
    properties = found.signature.input_schema()["properties"]
    assert properties["code"] == {"type": "string", "maxLength": 2, "pattern": r"^\w+$"}
    assert properties["page"]["properties"]["size"] == {
        "type": "integer",
        "minimum": 1,
        "maximum": 100,
        "default": 20,
    }
    assert (properties["share"]["default"], properties["share"]["description"]) == (0.5, "Less than 1")
    assert properties["marker"] == {"type": "string"}
    assert found.signature.check_arguments({"code": " éa "}) == {"code": " éa "}


def test_an_openapi_tool_has_the_files_bounds_and_sends_no_default(host):
    size = {"type": "integer", "minimum": 0, "exclusiveMinimum": True, "maximum": 2**63 - 1, "default": 30}
    name = {"type": "string", "pattern": "^(?!admin)", "maxLength": 9, "default": "far too long"}
    tags = {
        "type": "array",
        "items": {"type": "string", "pattern": "^a+$", "default": "a"},
        "maxItems": 2,
    }
    parameters = [parameter("size", kind=size), parameter("name", kind=name), parameter("tags", kind=tags)]
    api = Api(file_of({"parameters": parameters}, "patch"))
    (created,) = create_tools(api, Choices(operations=["act"]), host.tools, host.services.database, "ada")
    spec = host.tools.get("act").spec
    assert spec.input_schema()["properties"] == {
        "size": {"type": "integer", "minimum": 1, "default": 30},
        "name": {"type": "string", "maxLength": 9, "description": "Must match ^(?!admin)"},
        "tags": {"type": "array", "items": {"type": "string", "pattern": "^a+$"}, "maxItems": 2},
    }
    assert spec.check_arguments({}) == {}
    assert ["a lookahead" in note for note in created.notes] == [True]
