import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.openapi_files import PETS_YAML, file_of, make_tools, parameter, with_body
from toolhost.errors import ConflictError, InvalidError, NotFoundError
from toolhost.tools.from_openapi import Api
from toolhost.tools.from_openapi.script import write_script

PETS = PETS_YAML.encode()


def test_the_listing_has_each_operation_or_why_it_cannot_be_a_tool():
    listing = Api(PETS).listing()
    assert (listing.title, listing.base_url) == ("Pet shop", "https://eu.example.com/v1")
    assert listing.secret_aliases == {"shop_key": "Sent as the header X-Shop-Key"}
    assert [(one.tool_name, one.problem) for one in listing.operations] == [
        ("get_pet", None),
        ("delete_pet", None),
        ("put_photos", "Its body is image/png, not JSON or a form."),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    assert Api(PETS_YAML.replace("\n", "\r\n").encode(encoding)).listing() == Api(PETS).listing()


def test_tools_are_held_to_the_host_and_writes_need_approval(host):
    read, remove = make_tools(host, PETS, ["get_pet", "delete_pet"], prefix="shop")
    assert (read.tool_name, read.name, read.summary) == (
        "shop_get_pet",
        "Shop get pet",
        "Read a pet's café card",
    )
    assert (read.allowed_hosts, read.private_hosts, read.secret_aliases) == (
        ("eu.example.com",),
        (),
        ("shop_key",),
    )
    assert (read.requires_approval, remove.requires_approval) == (False, True)
    assert read.parameters[1].enum == ("NO", "on", "01234", "2027-01-01")
    assert [(one.type, one.description) for one in remove.parameters] == [("integer", "Which one")]


def test_an_import_is_all_or_nothing(host):
    make_tools(host, PETS, ["delete_pet"])
    with pytest.raises(ConflictError, match="prefix"):
        make_tools(host, PETS, ["get_pet", "delete_pet"])
    with pytest.raises(InvalidError, match="put_photos cannot become a tool"):
        make_tools(host, PETS, ["get_pet", "put_photos"])
    with pytest.raises(NotFoundError, match="no secret"):
        make_tools(host, PETS, ["get_pet"], secrets={"shop_key": "missing"})
    assert [tool.tool_name for tool in host.tools.list().items] == ["delete_pet"]


def test_a_relative_server_needs_a_base_url(host):
    with pytest.raises(InvalidError, match="Give a base URL"):
        make_tools(host, file_of({}, servers=[{"url": "/v1"}]))


def alias_bomb(kind):
    levels = [f"l{n}: &l{n} {kind % ', '.join([f'*l{n - 1}'] * 9)}" for n in range(1, 12)]
    return "\n".join(["openapi: 3.1.0", "l0: &l0 {a: b}", *levels]).encode()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"title: Pets", "not OpenAPI 3"),
        (b"info:\n\ttitle: Pets", "such as a tab or a backtick: line 2 column 1$"),
        (b'{"swagger": "2.0"}', "Swagger 2"),
        (b'{"openapi": "3.1.0", "paths": {}}', "no operations"),
        (b'{"openapi": "3.1.0", "paths": []}', "paths"),
        (b'{"openapi": "3.1.0",\n"paths": {', "neither JSON nor YAML: Expecting .* line 2 column 11"),
        (b"openapi: !!python/object/apply:len [[]]", "neither JSON nor YAML"),
        (b"openapi: !!int x", "neither JSON nor YAML"),
        ("title: café".encode("cp1252"), "not UTF-8"),
        (alias_bomb("[%s]"), "aliases written out"),
        (alias_bomb("{<<: [%s]}"), "aliases written out"),
        (b"a: &a [*a]", "inside itself"),
        (b"- " * 100_000, "nested too deeply"),
        (b"[" * 200_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(InvalidError, match=cause):
        Api(data)


def test_a_remote_reference_is_never_fetched(host, web_server):
    remote = {"$ref": web_server.on("/more.json", {"type": "string"})}
    (listed,) = Api(file_of({"parameters": [remote]})).listing().operations
    (tool,) = make_tools(host, file_of(with_body({"properties": {"owner": remote}})))
    assert "never fetched" in listed.problem and tool.parameters[0].type == "json"
    assert web_server.requests == []


def reference(name):
    return {"$ref": f"#/components/schemas/{name}"}


def test_references_are_followed_until_they_come_round(host):
    schemas = {
        "Named": {"required": ["name"], "properties": {"name": {"type": ["string", "null"]}}},
        "Node": {
            "allOf": [reference("Named")],
            "properties": {
                "id": {"type": "integer", "readOnly": True},
                "size": {"anyOf": [{"type": "integer", "enum": [1, 2]}, {"type": "null"}]},
                "children": {"type": "array", "items": reference("Node")},
                "loop": reference("Loop"),
            },
        },
        "Loop": reference("Loop"),
    }
    (tool,) = make_tools(host, file_of(with_body(reference("Node")), components={"schemas": schemas}))
    anything = {"description": "Any JSON value"}
    assert tool.input_schema()["required"] == ["name"]
    assert tool.input_schema()["properties"] == {
        "name": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        "size": {"anyOf": [{"type": "integer", "enum": [1, 2]}, {"type": "null"}]},
        "children": {"type": "array", "items": anything},
        "loop": anything,
    }


def test_references_that_fan_out_give_a_tool_of_bounded_size(host):
    schemas = {
        f"S{n}": {"properties": {f"p{k}": reference(f"S{n + 1}") for k in range(50)}} for n in range(9)
    }
    (tool,) = make_tools(host, file_of(with_body(reference("S0")), components={"schemas": schemas}))
    assert len(tool.parameters) == 50 and len(json.dumps(tool.input_schema())) < 200_000


KEYS = "type properties items allOf oneOf enum const required $ref description in name schema content"
JUNK = st.recursive(
    st.sampled_from(
        [None, True, 1, 1.5, "", "object", "array", "integer", "query", "#/paths", "#/servers/0"]
    ),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
)


@settings(max_examples=150)
@given(JUNK, JUNK)
def test_a_malformed_operation_gives_a_script_or_a_reason(schema, other):
    api = Api(file_of({**with_body(schema), "parameters": [{**parameter("q"), "schema": other}]}))
    _, operation = api.operation("act")
    inputs, _ = operation.inputs(api.document)
    assert "function invoke" in write_script(operation, inputs, "https://example.com")
    (listed,) = Api(file_of({"parameters": [schema], "requestBody": other})).listing().operations
    assert listed.tool_name == "act"
