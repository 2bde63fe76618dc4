"""What the generated scripts send."""

import base64
from email import message_from_bytes, policy
from urllib.parse import parse_qs, unquote

import pytest

from tests.support.openapi_files import file_of, make_tools, parameter, with_body
from tests.support.web_server import Reply
from toolhost.tools.from_openapi import Api

STRINGS = {"type": "array", "items": {"type": "string"}}
RANGE = {"type": "object", "properties": {"low": {"type": "integer"}}}


@pytest.fixture
def send(host, web_server):
    """Makes the file's tool, runs it, and gives the request."""
    web_server.on("*", {"ok": True})

    def run(data, params=None, **choices):
        make_tools(host, data, base_url=web_server.url + "/v1/", **choices)
        result = host.run("act", params)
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
    names = [one.parameter.name for one in api.operation("act")[1].inputs(api.document)]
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
