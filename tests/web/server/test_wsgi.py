"""The server in this process, with small apps, through raw sockets."""

import asyncio
import socket
from contextlib import ExitStack
from http.client import HTTPResponse, IncompleteRead
from threading import Event, Thread

import pytest
import uvloop
from werkzeug import Request, Response

from toolhost.web.server.wsgi import MAX_LINE_BYTES, SMALL_BYTES, WsgiServer


class Served:
    def __init__(self, app, opened):
        self._opened = opened
        self._loop = opened.enter_context(asyncio.Runner(loop_factory=uvloop.new_event_loop)).get_loop()
        listener = socket.create_server(("127.0.0.1", 0))
        self.address = listener.getsockname()

        async def start():
            self._server = WsgiServer(app, 4, 60)
            await self._server.start(listener, 60)

        self._loop.run_until_complete(start())
        thread = Thread(target=self._loop.run_forever)
        thread.start()
        opened.callback(thread.join)
        opened.callback(self._loop.call_soon_threadsafe, self._loop.stop)
        self._stopping = None
        opened.callback(lambda: self.stop().result(60))

    def stop(self):
        self._stopping = self._stopping or asyncio.run_coroutine_threadsafe(self._server.stop(), self._loop)
        return self._stopping

    def send(self, start, *headers, body=b""):
        connection = self._opened.enter_context(socket.create_connection(self.address, timeout=60))
        connection.sendall("\r\n".join([f"{start} HTTP/1.1", "Host: x", *headers, "", ""]).encode() + body)
        return connection

    def answer(self, connection, method="GET"):
        response = self._opened.enter_context(HTTPResponse(connection, method=method))
        response.begin()
        return response


@pytest.fixture
def serve():
    with ExitStack() as opened:
        yield lambda app: Served(app, opened)


@Request.application
def echo(request):
    return Response(request.get_data())


def test_the_app_sees_the_request_as_it_was_sent(serve):
    @Request.application
    def app(request):
        seen = request.path, request.args["q"], dict(request.cookies), request.headers.get("X-Forwarded-For")
        return Response(repr(seen))

    served = serve(app)
    headers = "Cookie: a=1", "Cookie: b=2", "X_Forwarded_For: 192.0.2.1"
    answer = served.answer(served.send("GET /caf%C3%A9/../%2541?q=%C3%A9%26", *headers))
    assert answer.read().decode() == repr(("/café/../%41", "é&", {"a": "1", "b": "2"}, None))


@pytest.mark.parametrize("size", [1, SMALL_BYTES, 30 * SMALL_BYTES])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_arrives_whole_after_it_is_asked_for(serve, size, chunked):
    served, body = serve(echo), (b"0123456" * size)[:size]
    framing = "Transfer-Encoding: chunked" if chunked else f"Content-Length: {size}"
    connection = served.send("POST /", framing, "Expect: 100-continue")
    assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    connection.sendall(b"%x\r\n%s\r\n0\r\n\r\n" % (size, body) if chunked else body)
    assert served.answer(connection).read() == body


@pytest.mark.parametrize("body", [b"", b"{}"])
def test_a_length_may_begin_with_more_zeros_than_python_reads(serve, body):
    @Request.application
    def app(request):
        return Response(b"%d %s" % (request.content_length, request.get_data()))

    served, length = serve(app), f"Content-Length: {len(body):05000}"
    assert served.answer(served.send("POST /", length, body=body)).read() == b"%d %s" % (len(body), body)
    late = served.send("POST /", length + "0", "Expect: 100-continue")
    if body:
        assert late.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    late.sendall(body * 10)
    assert served.answer(late).read() == b"%d %s" % (len(body) * 10, body * 10)


def test_an_offer_of_http_2_as_java_makes_it_is_declined_and_keeps_the_body(serve):
    served = serve(echo)
    offer = "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAEAAEAA"
    assert served.answer(served.send("POST /", *offer, "Content-Length: 2", body=b"{}")).read() == b"{}"


def test_a_large_body_that_the_app_refuses_is_not_asked_for(serve):
    served = serve(Response(status=401))
    connection = served.send("POST /", f"Content-Length: {SMALL_BYTES + 1}", "Expect: 100-continue")
    assert connection.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 401"
    assert served.answer(connection).getheader("Connection") == "close"


def test_head_gives_the_length_of_what_it_leaves_out(serve):
    served = serve(Response("four"))
    assert served.answer(served.send("HEAD /"), "HEAD").getheader("Content-Length") == "4"


def test_an_overlong_header_is_refused_and_not_logged(serve, caplog):
    served = serve(echo)
    assert served.answer(served.send("GET /", "Long: " + "x" * (MAX_LINE_BYTES + 1))).status == 400
    assert not [record for record in caplog.records if record.name.startswith("toolhost")]


def test_a_stream_that_fails_does_not_look_whole(serve, caplog):
    def chunks():
        yield b"half"
        raise RuntimeError("broken")

    served = serve(Response(chunks()))
    with pytest.raises(IncompleteRead):
        served.answer(served.send("GET /")).read()
    assert "RuntimeError: broken" in caplog.text


def test_an_endless_stream_is_closed_when_its_client_leaves(serve):
    response, closed = Response(iter(lambda: b"x" * 1000, None)), Event()
    response.call_on_close(closed.set)
    with serve(response).send("GET /") as connection:
        assert connection.recv(12) == b"HTTP/1.1 200"
    assert closed.wait(60)


def test_a_stop_waits_for_a_body_on_its_way_and_for_a_large_answer_to_be_read(serve):
    served, body = serve(echo), b"x" * 20_000_000
    connection = served.send("POST /", f"Content-Length: {len(body)}", "Expect: 100-continue")
    assert connection.recv(100).startswith(b"HTTP/1.1 100")
    stopping = served.stop()
    with pytest.raises(TimeoutError):
        stopping.result(0.1)
    connection.sendall(body)
    answer = served.answer(connection)
    assert not stopping.done()
    assert answer.read() == body
