"""What the generated scripts return."""

import pytest

from tests.support.openapi_files import file_of, make_tools
from tests.support.pdfs import pdf_of, text_page
from tests.support.web_server import Reply
from toolhost import Context
from toolhost.errors import InvalidError

ID = 1234567890123456789
PDF = pdf_of(text_page("Invoice"))
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@pytest.fixture
def answered(host, web_server):
    make_tools(host, file_of({}, "get"), base_url=web_server.url)

    def run(body, content_type, **headers):
        web_server.on("*", Reply(body, headers={"Content-Type": content_type, **headers}))
        run = host.run("act")
        assert (run.error, run.logs) == (None, [])
        assert host.replays.run(host.runs.get(run.id), host.tools.get("act")).matches
        return run.output

    return run


@pytest.mark.parametrize(
    ("body", "content_type", "output"),
    [
        (f'{{"id":{ID},"b":[-{ID}, 1.5, "{ID}"]}}', "application/json", {"id": ID, "b": [-ID, 1.5, str(ID)]}),
        (f"{ID}", "Application/JSON", ID),
        (f'{{"id": {ID}}}\r\n\n{{"id": 2}}\n', "application/x-ndjson", [{"id": ID}, {"id": 2}]),
        ('{"id": 1}\n', "application/jsonl", [{"id": 1}]),
        ("\x1e1\n\x1e2\n", "application/json-seq", [1, 2]),
        ('{"id": 1}\n{"id": 2}\n', "application/json", [{"id": 1}, {"id": 2}]),
        ("{oops", "application/json", {"error": "The API's answer is not valid JSON.", "body": "{oops"}),
        ("café".encode("latin-1"), "text/csv; charset=iso-8859-1", "café"),
        ("--- a\n+++ b\n", "application/vnd.github.diff", "--- a\n+++ b\n"),
        ("", "application/pdf", {"status": 200}),
    ],
)
def test_json_and_text_come_back_exactly(answered, body, content_type, output):
    assert answered(body, content_type) == output


@pytest.mark.parametrize(
    ("body", "content_type", "disposition", "filename"),
    [
        (PDF, "application/pdf;charset=UTF-8", "inline", "file.pdf"),
        (PDF, "application/octet-stream", 'attachment; filename="a; b.pdf"', "a; b.pdf"),
        (PDF, "application/pdf", "attachment; filename=x.pdf; filename*=UTF-8''caf%C3%A9.pdf", "café.pdf"),
        (b"PK\3\4\xff", XLSX, "inline", "file.xlsx"),
        (bytes(range(256)), "application/x-custom", "inline", "file.bin"),
    ],
    ids=range(5),
)
def test_a_file_becomes_an_upload(host, answered, body, content_type, disposition, filename):
    output = answered(body, content_type, **{"Content-Disposition": disposition})
    assert (output["filename"], output["bytes"]) == (filename, len(body))
    assert host.services.uploads.read(output["short_url"], Context(), 5) == body


@pytest.mark.parametrize(
    ("base_url", "opened"),
    [("http://10.1.2.3/api", "10.1.2.3:80"), ("https://crm.internal:8443", "crm.internal:8443")],
)
def test_only_the_port_of_a_private_base_url_is_opened_and_only_on_request(host, base_url, opened):
    (closed,) = make_tools(host, file_of({}), base_url=base_url)
    (spec,) = make_tools(host, file_of({}), base_url=base_url, prefix="open", allow_private=True)
    assert (closed.private_hosts, spec.private_hosts) == ((), (opened,))


@pytest.mark.parametrize("auth", ["token", "header:", 'header:a"b'])
def test_an_unknown_kind_of_authentication_is_refused(host, auth):
    with pytest.raises(InvalidError, match="Give bearer, basic, header:NAME or query:NAME"):
        make_tools(host, file_of({}), auth=auth)
