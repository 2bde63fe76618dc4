import json

import pytest

from tests.support.exports import entry_of, file_of, tool_file
from tests.support.needs import shared_file
from toolhost.errors import InvalidError
from toolhost.tools.import_export.files import MAX_FILE_BYTES, parse_export, read_export
from toolhost.tools.import_export.reading import read_tool_file, tools_in


def read(**fields):
    return tools_in(tool_file(**fields))[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_reads_the_same_however_an_editor_saved_it(tmp_path, encoding):
    text = json.dumps({"ai_tool": entry_of(summary="Größe")}, indent=2, ensure_ascii=False)
    (tmp_path / "t.json").write_text(text, encoding, newline="\r\n")
    assert read_tool_file(tmp_path / "t.json") == read(summary="Größe").spec


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b'{\n "ai_tool": {,}}', "not valid JSON: .* line 2 column 14"),
        ('{"a": "é"}'.encode("cp1252"), r"not UTF-8 text \(byte 7\)"),
        (b"[]", "one JSON object"),
        (b"{}", "has no `ai_tool`"),
        (b'{"ai_tool": null}', "must be a JSON object"),
        (b'{"agent": {}, "custom_tools": 5}', "must be a list"),
        (b'{"a":' * 101 + b"1" + b"}" * 101, "nested more than 100"),
        (b"[" * 100_000, "nested more than 100"),
        (b" " * (MAX_FILE_BYTES + 1), "larger than 20 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(data, cause):
    with pytest.raises(InvalidError, match=f"^bad.json.*{cause}"):
        tools_in(parse_export(data, "bad.json"))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidError, match=r"Cannot read .*lost\.json: No such file"):
        read_export(tmp_path / "lost.json")


@pytest.mark.parametrize(
    ("loose", "tidy"),
    [
        ({"type": "string", "enum": [], "item_type": "", "required": None}, {"type": "string"}),
        ({"type": "string", "enum": None, "item_type": "string", "isEnum": False}, {"type": "string"}),
        ({"type": "Number", "enum": ["1", "2", "2", ""]}, {"type": "number", "enum": [1, 2]}),
        ({"type": "array", "item_type": None, "description": None}, {"type": "array"}),
        ({"type": "boolean", "required": "true"}, {"type": "boolean", "required": True}),
        ({"type": "boolean", "required": "false"}, {"type": "boolean"}),
    ],
)
def test_loose_parameters_are_tidied(loose, tidy):
    (parameter,) = read(
        parameters=[{"name": "x", **loose}, {"name": "", "type": "string"}, None]
    ).spec.parameters
    assert parameter.model_dump(mode="json", exclude_defaults=True) == {"name": "x", **tidy}


def test_null_fields_take_their_defaults():
    nulls = dict.fromkeys(["parameters", "secret_contracts", "rag_chunk_tokens", "rag_uploads", "toolhost"])
    assert read(**nulls).spec == read().spec


def test_chunk_sizes_that_cannot_work_do_not_stop_the_import():
    tool = read(rag_chunk_tokens=0)
    assert (tool.spec.rag_chunk_tokens, len(tool.changes)) == (374, 1)


def test_a_legacy_tool_gets_its_tool_name_from_its_name():
    assert read(tool_name="", name="Café menu!").spec.tool_name == "Cafe_menu"
    assert read(tool_name="", name="天气").spec.tool_name != read(tool_name="", name="新闻").spec.tool_name
    file = file_of({"persona": {}, "custom_tools": [entry_of("", name="A name", identifier="the_id")]})
    assert tools_in(file)[0].spec.tool_name == "the_id"


def test_a_wrong_field_is_named_with_its_file_and_tool():
    with pytest.raises(InvalidError, match=r"file.json, tool echo: parameters.0.type: Input should be"):
        read(parameters=[{"name": "x", "type": "object"}])


def test_a_file_from_a_newer_toolhost_is_refused():
    with pytest.raises(InvalidError, match="newer toolhost"):
        read(toolhost={"format": 2})


def test_a_tool_in_a_persona_file_equals_the_one_in_its_own():
    (in_persona,) = tools_in(read_export(shared_file("cases/loan_advisor.persona.json")))
    assert in_persona.spec == read_tool_file(shared_file("cases/loan_quote.tool.json"))
