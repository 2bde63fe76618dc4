"""What the generated scripts return."""

from decimal import Decimal
from random import Random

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
    ("written", "output"),
    [
        (f"{ID}.0, -1.234567890123456789e18, 12345678901234567890E-1", [ID, -ID, ID]),
        ("0.12345678901234567890, 12345678.123456789", ["0.12345678901234567890", "12345678.123456789"]),
        ("1e400", ["1e400"]),
        ("-1E-400, 1e999999999", ["-1E-400", "1e999999999"]),
        (
            "1.5000000000000000000, 1e30, 0.0e400, 0.30000000000000004, 5e-324",
            [1.5, 1e30, 0, 0.1 + 0.2, 5e-324],
        ),
    ],
)
def test_no_number_is_rounded(answered, written, output):
    assert answered(f"[{written}]", "application/json") == output


def test_any_number_keeps_its_value(answered):
    random = Random(12)

    def digits():
        return str(random.randrange(10 ** random.randint(1, 20))) + "0" * random.randrange(3)

    def number():
        fraction, exponent = f".{digits()}", f"e{random.randint(-30, 30) * random.choice([1, 1, 12])}"
        return (
            f"{random.choice([-1, 1]) * int(digits())}{random.choice(['', '.0', fraction])}"
            + random.choice(["", exponent])
        )

    written = [number() for _ in range(500)]
    output = answered(f"[{','.join(written)}]", "application/json")
    assert [Decimal(str(one)) for one in output] == list(map(Decimal, written))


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
