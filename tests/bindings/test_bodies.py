"""Blob, FormData, Request, Response and streams."""

import gzip
import io

import pytest
from werkzeug.formparser import parse_form_data

from tests.support.node import assert_bodies_agree_with_node
from tests.support.replays import replay_body
from tests.support.scripts import output_of, run_body

FORM = """const form = new FormData();
    form.append("note", "é\\nb"); form.append("note", 2);
    form.append("file", new Blob([Uint8Array.of(0, 255, 13, 10)], { type: "image/png" }), "a.png");"""


def form_in(request):
    environ = {"REQUEST_METHOD": "POST", "wsgi.input": io.BytesIO(request.body)}
    environ |= {"CONTENT_TYPE": request.headers["Content-Type"], "CONTENT_LENGTH": str(len(request.body))}
    _, fields, files = parse_form_data(environ, silent=False)
    uploads = [(file.filename, file.mimetype, file.read(), file.close())[:3] for file in files.values()]
    return fields.to_dict(flat=False), uploads


def test_blobs_and_forms_agree_with_node(host):
    assert_bodies_agree_with_node(
        host,
        [
            """const blob = new Blob(["é", Uint16Array.of(97), new Blob(["c"]), 1], { type: "A/B" });
            return [blob.size, blob.type, await blob.text(), await blob.slice(-2).text(), `${blob}`]""",
            """const bytes = Uint8Array.of(97), blob = new Blob([bytes]); bytes[0] = 98;
            new Uint8Array(await blob.arrayBuffer())[0] = 99; return blob.text()""",
            "new Blob('text')",
            """const f = new File(['a'], 'a.txt', { lastModified: 5 });
            return [f.name, f.lastModified, f.size]""",
            "new File([])",
            FORM + "form.set('note', 'one'); return [[...form.keys()], form.getAll('note'), form.get('no')]",
            FORM
            + "form.delete('note'); form.set('b', new Blob([])); return [...form].map(([, f]) => f.name)",
            "new FormData().append('a', 'text', 'a.txt')",
            FORM
            + """form.append('a"\\n', new File([], 'b"\\n'));
            const response = new Response(form),
              boundary = response.headers.get("content-type").split("=")[1];
            return (await response.text()).replaceAll(boundary, "B")""",
            FORM
            + """const back = await new Response(form).formData(), file = back.get("file");
            return [back.getAll("note"), file.name, file.type,
              [...new Uint8Array(await file.arrayBuffer())]]""",
            "return [...(await new Response(new URLSearchParams('a=1&a=é')).formData())]",
            "await new Response('a=1').formData()",
            """const headers = { "content-type": "multipart/form-data; boundary=b" };
            await new Response("--b\\r\\ncut short", { headers }).formData()""",
        ],
    )


def test_requests_and_responses_agree_with_node(host):
    post = "const request = new Request('https://A.example/x/../y', { method: 'post', body: 'hi' });"
    assert_bodies_agree_with_node(
        host,
        [
            post
            + """const { url, method, headers, redirect, signal, credentials } = request;
            return [url, method, [...headers], redirect, signal.aborted, credentials]""",
            post + "return [await request.clone().text(), request.bodyUsed, await request.text()]",
            post
            + """const next = new Request(request, { method: 'PUT' });
            return [request.bodyUsed, await next.text()]""",
            post + "await request.text(); request.clone()",
            post + "new Request(request, { method: 'GET' })",
            "new Request('/relative')",
            "const r = new Response(); return [r.body, await r.text(), await r.text(), r.bodyUsed, r.type]",
            """const r = new Response('a'); r.body;
            return [r.bodyUsed, await r.clone().text(), await r.text()]""",
            "const r = new Response('a'); r.body.getReader(); await r.text()",
            "const r = new Response('a'); await r.body.getReader().read(); return r.bodyUsed",
            "const r = new Response('a'); await r.body.cancel(); return r.bodyUsed",
            "const b = await new Response(new Blob(['a'], { type: 'a/b' })).blob(); return [b.type, b.size]",
            "const r = Response.redirect('https://a.example', 301); return [r.status, [...r.headers]]",
            "const r = Response.error(); return [r.status, r.type, r.ok]",
            "new Response('', { status: 99 })",
        ],
    )


def test_streams_agree_with_node(host):
    collect = "const all = async (s) => { const got = []; for await (const c of s) got.push(c); return got };"
    bodies = [
        """const bytes = ReadableStream.from(["a\\ud83d", "\\ude00",
          "\\ud83d"]).pipeThrough(new TextEncoderStream());
        return (await all(bytes)).map((chunk) => [...chunk])""",
        """const halves = ReadableStream.from([Uint8Array.of(97, 195), Uint8Array.of(169, 195)]);
        return all(halves.pipeThrough(new TextDecoderStream()))""",
        """const reader = new Blob(["abc"]).stream().getReader({ mode: "byob" });
        return [...(await reader.read(new Uint8Array(2))).value]""",
        "return all(new Blob([]).stream())",
        "await new Response(ReadableStream.from(['text'])).text()",
        *(
            f"""const packed = new Blob(["é".repeat(1e5)]).stream()
              .pipeThrough(new CompressionStream("{name}"));
            return (await new Response(packed.pipeThrough(new DecompressionStream("{name}"))).text())
              .length"""
            for name in ("gzip", "deflate", "deflate-raw", "zip")
        ),
    ]
    assert_bodies_agree_with_node(host, [collect + body for body in bodies])


@pytest.mark.parametrize(("change", "expected"), [(bytes, "hello"), (lambda raw: raw[:-3], "TypeError")])
def test_a_gz_file_is_read_whole_or_refused(host, web_server, change, expected):
    body = """const { body } = await fetch(params.url);
        return new Response(body.pipeThrough(new DecompressionStream("gzip"))).text().catch((e) => e.name)"""
    assert output_of(host, body, {"url": web_server.on("/", change(gzip.compress(b"hello")))}) == expected


def test_a_large_body_streams_within_the_default_limits(host, web_server):
    body = """let length = 0;
        const { body } = await fetch(params.url);
        for await (const text of body.pipeThrough(new TextDecoderStream())) length += text.length;
        return length"""
    assert output_of(host, body, {"url": web_server.on("/", "é" * 2_400_000)}) == 2_400_000


@pytest.mark.parametrize(
    "sending",
    [
        "await fetch(params.url, { method: 'POST', body: form })",
        "await fetch(new Request(params.url, { method: 'POST', body: form }).clone())",
        "http.post(params.url, { body: form })",
        "http.post(params.url, { body: form, headers: { 'Content-Type': 'multipart/form-data' } })",
    ],
)
def test_a_server_reads_a_form_and_its_replay_is_exact(host, web_server, sending):
    run = run_body(host, FORM + sending, {"url": web_server.url})
    assert (run.error, run.logs) == (None, [])
    files = [("a.png", "image/png", b"\0\xff\r\n")]
    assert form_in(web_server.requests[0]) == ({"note": ["é\r\nb", "2"]}, files)
    replayed = replay_body(host, run, FORM + sending)
    assert (replayed.matches, replayed.by_order) == (True, [])


def test_a_part_that_holds_a_form_cannot_add_fields(host, web_server):
    body = """const outer = new FormData(), text = await new Response(form).text();
        outer.append("text", text);
        http.post(params.url, { body: outer });
        outer.set("text", new Blob([text]));
        http.post(params.url, { body: outer });
        return text"""
    text = output_of(host, FORM + body, {"url": web_server.url})
    assert [form_in(request) for request in web_server.requests] == [
        ({"text": [text]}, []),
        ({}, [("blob", "application/octet-stream", text.encode())]),
    ]


def test_a_stream_and_a_blob_can_be_sent(host, web_server):
    body = """const blob = new Blob(["a,b"], { type: "text/csv" });
        await fetch(params.url, { method: "PUT", body: blob.stream(), duplex: "half" });
        await fetch(params.url, { method: "PUT", body: blob, cache: "no-store" })"""
    assert run_body(host, body, {"url": web_server.url}).logs == []
    sent = [(request.headers["Content-Type"], request.body) for request in web_server.requests]
    assert sent == [(None, b"a,b"), ("text/csv", b"a,b")]


def test_a_request_takes_an_object_as_fetch_does(host, web_server):
    body = "await fetch(new Request(params.url, { method: 'POST', body: { a: 1 } }))"
    output_of(host, body, {"url": web_server.url})
    [request] = web_server.requests
    assert (request.headers["Content-Type"], request.json) == ("application/json", {"a": 1})
