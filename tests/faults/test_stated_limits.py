"""Input past each limit in the docs is refused, with the limit named, in a process that has little memory."""

import base64
import io
import json
import resource
import struct
import time
import zipfile
import zlib
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.faults.effort import IS_FULL, figure
from tests.support.api import ECHO
from tests.support.exports import entry_of
from tests.support.scripts import run_body, spec_of, store

CAP_MB, MOST_CPU_SECONDS = 400, 10
MB = 1_000_000


@contextmanager
def _memory_cap():
    in_use = int(Path("/proc/self/status").read_text().partition("VmData:")[2].split()[0]) * 1024
    before = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (in_use + CAP_MB * MB, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


def _check(cases, attempt):
    """Each case is what to try, and words that its refusal must have."""
    seconds, wrong = {}, {}
    for name, (given, words) in cases.items():
        with _memory_cap():
            started = time.process_time()
            message = attempt(given)
            seconds[name] = time.process_time() - started
        if words not in message:
            wrong[name] = message[:300]
    assert not wrong
    slowest = max(seconds, key=seconds.get)
    figure(
        f"{len(cases)} limits in {CAP_MB} MB; the slowest, {slowest}, took {seconds[slowest]:.2f} s of CPU"
    )
    assert not IS_FULL or seconds[slowest] < MOST_CPU_SECONDS


def _huge_png():
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    head = chunk(b"IHDR", struct.pack(">IIBBBBB", 12_000, 12_000, 8, 6, 0, 0, 0))
    return base64.b64encode(b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(bytes(99)))).decode()


DEEP = "let deep = []; for (let i = 0; i < 2000; i++) deep = [deep];"
SCRIPTS = {
    "result": ("return 'x'.repeat(4.1e6)", "4,000,000"),
    "result of shared parts": (
        "let a = ['x'.repeat(999)]; for (let i = 0; i < 40; i++) a = [a, a]; return a",
        "ran out",
    ),
    "result's nesting": (f"{DEEP} return deep", "100 levels"),
    "argument's nesting": (f"{DEEP} storage.set('a', deep)", "100 levels"),
    "custom raw": ("chain.setCustomRaw('x'.repeat(4.1e6))", "4,000,000"),
    "console": ("for (let i = 0; i < 300; i++) console.log('x'.repeat(1e6)); throw 'went on'", "went on"),
    "storage key": ("storage.set('k'.repeat(513), 1)", "512"),
    "storage value": ("storage.set('k', 'x'.repeat(1.1e6))", "1,000,000"),
    "storage of a tool": ("for (let i = 0; ; i++) storage.set(i, 'x'.repeat(9e5))", "20 MB"),
    "upload": ("throw upload.create('a.bin', new Uint8Array(20.1e6)).error", "20"),
    "uploads in a run": ("for (;;) upload.create('a.txt', 'aGk=')", "100"),
    "pixels": (f"upload.getBase64(upload.create('a.png', '{_huge_png()}').id)", "64,000,000"),
    "masked values": ("for (let i = 0; ; i++) secrets.mask('secret' + i)", "100"),
    "forum calls": ("for (;;) discourse.getPost(1)", "500"),
    "forum query": ("discourse.search({ search_query: 'x'.repeat(1e6) })", "2000"),
    "forum words": ("discourse.search({ search_query: 'a '.repeat(101) })", "100 words"),
    "URL": ("http.get('http://127.0.0.1/' + 'x'.repeat(1e6))", "100000"),
}


def test_what_a_script_does_past_a_limit_is_refused(host):
    assert (
        run_body(host, "storage.get('a'); upload.getBase64(1); discourse.getPost(1); http.get('')").error
        is None
    )
    _check(SCRIPTS, lambda body: run_body(host, body, limits={"cpu_ms": 20_000}).error.message)


def _tool(**fields):
    return lambda: json.dumps(spec_of(ECHO, "large").model_dump(mode="json") | fields)


def _fields(count, **declared):
    return [{"name": f"field{n}", "type": "string", **declared} for n in range(count)]


def _doubling_structs():
    return [{"name": f"S{n}", "fields": _fields(8, type="struct", struct=f"S{n + 1}")} for n in range(20)] + [
        {"name": "S20", "fields": _fields(1)}
    ]


def _word_bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", b" " * 101 * MB)
    return file.getvalue()


def _yaml_bomb():
    levels = (f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12))
    return "\n".join(["openapi: 3.0.0", "l0: &l0 [a]", *levels])


RUN, DOCUMENT = "POST /tools/probe/run", "PUT /tools/probe/documents/a"
REQUESTS = {
    "body": ((RUN, lambda: b" " * 33 * MB), "32,000,000"),
    "body's nesting": ((RUN, lambda: "[" * MB), "128 levels"),
    "body's brackets": ((RUN, lambda: "[" + "[]," * 10 * MB + "1]"), "2,000,000"),
    "MCP's brackets": (
        ("POST http://127.0.0.1/mcp", lambda: "[" + "[]," * 10 * MB + "1]"),
        "2,000,000",
    ),
    "arguments": ((RUN, lambda: json.dumps({"params": {"value": "x" * 30 * MB}})), "4,000,000"),
    "arguments of many parts": (
        (RUN, lambda: '{"params": {"value": [' + "[1]," * 1_100_000 + "1]}}"),
        "4,000,000",
    ),
    "arguments' nesting": ((RUN, lambda: json.dumps({"params": '{"value":' + "[" * MB})), "nested"),
    "digits": ((RUN, lambda: '{"params": {"value": ' + "9" * 3 * MB + "}}"), "digits"),
    "script": (("POST /tools", _tool(script="x" * 10 * MB)), "100000"),
    "parameters": (("POST /tools", _tool(parameters=_fields(20_000))), "200"),
    "enum": (("POST /tools", _tool(parameters=_fields(1, enum=[str(n) for n in range(50_000)]))), "1000"),
    "parts of a type": (
        (
            "POST /tools",
            _tool(parameters=_fields(1, type="struct", struct="S0"), structs=_doubling_structs()),
        ),
        "5000",
    ),
    "system prompt": (("POST /personas", lambda: json.dumps({"system_prompt": "x" * 10 * MB})), "1000000"),
    "export file": (("POST /import", lambda: b" " * 21 * MB), "20 MB"),
    "export's nesting": (("POST /import", lambda: "[" * 19 * MB), "100 levels"),
    "export's tools": (
        (
            "POST /import",
            lambda: json.dumps({"agent": {}, "custom_tools": [entry_of(f"t{n}") for n in range(5000)]}),
        ),
        "500",
    ),
    "OpenAPI file": (("POST /openapi/operations", lambda: b" " * 31 * MB), "30 MB"),
    "YAML's nesting": (("POST /openapi/operations", lambda: "a: " + "[" * MB), "nest"),
    "YAML's aliases": (("POST /openapi/operations", _yaml_bomb), "2,000,000"),
    "document": ((f"{DOCUMENT}.txt", lambda: b"x" * 21 * 2**20), "20 MiB"),
    "unpacked Word file": ((f"{DOCUMENT}.docx", _word_bomb), "100 MB"),
    "text of a table": ((f"{DOCUMENT}.csv", lambda: f"{'h' * 9999},b\n" + "1,2\n" * MB), "30,000,000"),
    "metadata marker": ((f"{DOCUMENT}.txt", lambda: f"[[metadata {'x' * MB}]] Text"), "2,000"),
    "webhook": (("POST http://127.0.0.1/webhooks/discourse", lambda: b" " * 5 * MB), "4,000,000"),
}


def test_a_request_past_a_limit_is_refused(host, admin):
    store(host, ECHO, parameters=[{"name": "value", "type": "json"}])
    admin.get("/tools/probe/documents")

    def send(request):
        route, body = request
        response = admin.request(*route.split(), content=body())
        assert 400 <= response.status_code < 500, (route, response.text[:300])
        return response.json()["error"]["message"]

    _check(REQUESTS, send)


@pytest.mark.parametrize("rate_limit", [1, 20])
def test_a_flood_past_a_rate_limit_starts_no_run(host, client_with, rate_limit):
    store(host, ECHO)
    client = client_with(rate_limit=rate_limit)
    with _memory_cap():
        statuses = [client.post("/tools/probe/run").status_code for _ in range(100)]
    assert statuses == [200] * rate_limit + [429] * (100 - rate_limit)
    assert len(host.history.search().items) == rate_limit
