"""What the generated scripts send."""

import base64
from email import message_from_bytes, policy
from urllib.parse import parse_qs, unquote

import pytest

from tests.support.openapi_files import file_of, make_tools, parameter, with_body
from tests.support.web_server import Reply
from toolhost.tools.from_openapi import Api

ID = 1234567890123456789
FORM = "application/x-www-form-urlencoded"
STRINGS = {"type": "array", "items": {"type": "string"}}
RANGE = {"type": "object", "properties": {"low": {"type": "integer"}}}


@pytest.fixture
def send(host, web_server):
    """Makes the file's tool, runs it, and gives the request."""
    web_server.on("*", {"ok": True})

    def run(data, params=None, **choices):
        (spec,) = make_tools(host, data, base_url=web_server.url + "/v1/", **choices)
        result = host.run(spec.tool_name, params)
        assert (result.error, result.output) == (None, {"ok": True})
        return web_server.requests[-1]

    return run


def test_path_query_and_header_parameters(send):
    parameters = [
        parameter("id", "path"),
        parameter("id"),
        parameter("page", kind="integer"),
        parameter("open", kind="boolean"),
        parameter("left-out"),
        parameter("constructor"),
        parameter("tags[]", kind=STRINGS),
        parameter("fields", kind=STRINGS, explode=False),
        parameter("any", kind=STRINGS, style="pipeDelimited"),
        parameter("price", kind=RANGE, style="deepObject"),
        parameter("size", kind=RANGE),
        parameter("X-Trace", "header"),
        parameter("X-Left-Out", "header"),
    ]
    lists = dict.fromkeys(["tags", "fields", "any"], ("a", "b"))
    params = {"id": "a/b?c", "query_id": "x&y=z", "page": 0, "open": False, "X_Trace": "t", **lists}
    data = file_of({"parameters": parameters}, "get", "/things/{id}.json")
    request = send(data, params | {"price": {"low": 1}, "size": {"low": 2}})
    assert (request.method, request.path) == ("GET", "/v1/things/a%2Fb%3Fc.json")
    assert request.query == {
        "id": ["x&y=z"],
        "page": ["0"],
        "open": ["false"],
        "price[low]": ["1"],
        "low": ["2"],
        "tags[]": ["a", "b"],
        "fields": ["a,b"],
        "any": ["a|b"],
    }
    assert (request.headers["X-Trace"], request.headers["X-Left-Out"]) == ("t", None)


@pytest.mark.parametrize("value", ["..", ".", ""])
def test_an_argument_cannot_lead_to_another_path(host, web_server, value):
    make_tools(host, file_of({}, "delete", "/things/{id}"), base_url=web_server.url)
    assert "cannot be part of a path" in host.run("act", {"id": value}).error.message
    assert web_server.requests == []


@pytest.mark.parametrize("given", [ID, str(ID)])
def test_a_long_id_is_sent_exactly_wherever_it_stands(send, given):
    int64 = {"type": "integer", "format": "int64"}
    parameters = [parameter(name, name, int64) for name in ("path", "query", "header")]
    owner = {"properties": {"ids": {"type": "array", "items": int64 | {"type": "number"}}}}
    body = with_body({"properties": {"owner": owner}})
    params = {"path": given, "query": given, "header": given, "owner": {"ids": [given]}}
    request = send(file_of({"parameters": parameters, **body}, path="/{path}"), params)
    assert (request.path, request.query) == (f"/v1/{ID}", {"query": [str(ID)]})
    assert (request.headers["header"], request.json) == (str(ID), {"owner": {"ids": [ID]}})
    assert send(file_of(with_body(owner, FORM)), {"ids": [given]}, prefix="form").body == b"ids=%d" % ID


@pytest.mark.parametrize(
    "nullable",
    [
        {"type": "string", "nullable": True},
        {"type": ["string", "null"]},
        {"anyOf": [{"type": "string"}, {"type": "null"}]},
        {"oneOf": [{"type": "string"}, {"type": "integer"}], "nullable": True},
        {"oneOf": [{"type": "string"}, {"type": "integer"}, RANGE, {"type": "null"}]},
        {"allOf": [RANGE], "nullable": True},
        {"type": "string", "enum": ["a", None]},
        {},
    ],
)
def test_a_nullable_field_can_be_cleared(send, nullable):
    fields = {"assignee": nullable, "kept": nullable, "title": {"type": "string"}}
    fields["label"] = {"oneOf": [{"type": "string"}, {"type": "integer"}]}
    operation = with_body({"properties": fields | {"inner": {"properties": fields}}})
    operation["parameters"] = [parameter("X-Trace", "header", nullable)]
    nulls = {"assignee": None, "title": None, "label": None}
    request = send(file_of(operation, "patch"), nulls | {"inner": nulls, "X_Trace": None})
    assert (request.json, request.headers["X-Trace"]) == (
        {"assignee": None, "inner": {"assignee": None}},
        None,
    )


def test_a_blank_for_an_optional_number_or_enum_is_not_sent(send):
    parameters = [
        parameter("page", kind="integer"),
        parameter("sort", kind={"type": "string", "enum": ["a"]}),
    ]
    assert send(file_of({"parameters": parameters}, "get"), {"page": "", "sort": ""}).query == {}


@pytest.mark.parametrize(
    ("auth", "header", "value", "query"),
    [
        ("bearer", "Authorization", "Bearer ann:s3cret-value", {}),
        ("Basic", "Authorization", "Basic " + base64.b64encode(b"ann:s3cret-value").decode(), {}),
        ("header:X-Key", "X-Key", "ann:s3cret-value", {}),
        ("query:key", "Authorization", None, {"key": ["ann:s3cret-value"]}),
    ],
)
def test_authentication_can_be_added_to_a_file_that_declares_none(host, send, auth, header, value, query):
    host.services.vault.set("token", "ann:s3cret-value")
    request = send(file_of({}, "get"), auth=auth, secrets={"auth": "token"})
    assert (request.headers[header], request.query) == (value, query)


def test_the_fields_of_a_json_body_are_parameters(send):
    schema = {"properties": {"title": {"type": "string"}, "price": RANGE, "note": {"type": "string"}}}
    request = send(file_of(with_body(schema), "patch"), {"title": "Café", "price": {"low": 1}})
    assert (request.method, request.json) == ("PATCH", {"title": "Café", "price": {"low": 1}})


@pytest.mark.parametrize(
    ("schema", "body"), [(STRINGS, ["a"]), ({"type": "object"}, {"a": 1}), ({"type": "string"}, "a")]
)
def test_any_other_body_is_one_parameter(send, schema, body):
    request = send(file_of(with_body(schema, "application/vnd.api+json; charset=utf-8")), {"body": body})
    assert (request.json, request.headers["Content-Type"]) == (body, "application/vnd.api+json")


def test_a_form(send):
    schema = {"properties": {"to": STRINGS, "text": {"type": "string"}, "price": RANGE, "cc": STRINGS}}
    body = with_body(schema, "application/x-www-form-urlencoded", encoding={"price": {"style": "deepObject"}})
    request = send(file_of(body), {"to": ["a", "b"], "text": "1+1 & é", "price": {"low": 1}})
    assert parse_qs(request.body.decode()) == {"to": ["a", "b"], "text": ["1+1 & é"], "price[low]": ["1"]}


def test_a_multipart_form_with_a_file(send):
    schema = {"properties": {"note": {"type": "string"}, "photo": {"type": "string", "format": "binary"}}}
    data = bytes(range(256))
    photo = {"filename": 'a"b.png', "base64": base64.b64encode(data).decode()}
    request = send(file_of(with_body(schema, "multipart/form-data")), {"note": "é", "photo": photo})
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    parts = message_from_bytes(head + request.body, policy=policy.HTTP).iter_parts()
    assert [(one.get_filename(), one.get_payload(decode=True)) for one in parts] == [
        (None, "é".encode()),
        ("a%22b.png", data),
    ]


@pytest.mark.parametrize(
    ("scheme", "header", "sent"),
    [
        ({"type": "http", "scheme": "Bearer"}, "Authorization", "Bearer ann:s3cret"),
        ({"type": "oauth2"}, "Authorization", "Bearer ann:s3cret"),
        ({"type": "http", "scheme": "basic"}, "Authorization", "Basic YW5uOnMzY3JldA=="),
        ({"type": "apiKey", "in": "header", "name": "X-Key"}, "X-Key", "ann:s3cret"),
        ({"type": "apiKey", "in": "cookie", "name": "sid"}, "Cookie", "sid=ann:s3cret"),
        ({"type": "apiKey", "in": "query", "name": "key"}, None, ["ann:s3cret"]),
    ],
)
def test_authentication_comes_from_a_secret(host, send, scheme, header, sent):
    host.services.vault.set("shop", "ann:s3cret")
    schemes = {"tls": {"type": "mutualTLS"}, "shopAuth": scheme}
    data = file_of({}, security=[{}, {"tls": []}, {"shopAuth": []}], components={"securitySchemes": schemes})
    request = send(data, secrets={"shop_auth": "shop"})
    assert (request.headers[header] if header else request.query["key"]) == sent


@pytest.mark.parametrize(
    "text", ['"; throw 1; "', "`+undefined.x+`", "*/ \\", "a\nthrow 1\u2028", "$", "__proto__", "名前"]
)
def test_text_from_the_file_stays_text(send, text):
    described = {"summary": text, "description": text, "parameters": [parameter(text, description=text)]}
    data = file_of(
        described | with_body({"properties": {text: {"type": "string"}}}), path=f"/{text}/${{{text}}}"
    )
    api = Api(data)
    names = [one.parameter.name for one in api.operation("act")[1].inputs(api.document)[0]]
    request = send(data, dict(zip(names, "pqb", strict=True)))
    assert (unquote(request.path), request.query, request.json) == (
        f"/v1/{text}/$p",
        {text: ["q"]},
        {text: "b"},
    )


@pytest.mark.parametrize(
    ("reply", "output"),
    [
        (Reply("plain"), "plain"),
        (Reply(status=204), {"status": 204}),
        (Reply("No such thing", 404), {"error": "The API answered 404.", "body": "No such thing"}),
    ],
)
def test_other_answers_than_json(host, web_server, reply, output):
    web_server.on("/things", reply)
    make_tools(host, file_of({}), base_url=web_server.url)
    assert host.run("act").output == output
