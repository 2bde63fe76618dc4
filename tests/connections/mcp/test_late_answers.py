"""A server with sessions that answers in plain JSON, as the protocol's version 2025-11-25 allows."""

import threading

from tests.support.mcp_servers import connect
from tests.support.waiting import wait_until
from tests.support.web_server import Reply
from toolhost.stopping import StopSignal

RESULTS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "plain", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "find", "description": "Finds.", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "done"}]},
}


def open_requests():
    return {thread for thread in threading.enumerate() if thread.name == "toolhost-mcp-http"}


def test_an_answer_that_arrives_during_the_goodbye_harms_no_later_call(host, web_server, caplog):
    """The SDK's client raises there, as its stream is closed, on the thread that all sessions share."""
    stop, leaving, left = StopSignal(), threading.Event(), threading.Event()

    def serve(request):
        if request.method == "DELETE":
            leaving.set()
            left.wait(60)
            return Reply()
        message = request.json
        if "id" not in message:
            return Reply(status=202)
        if message["method"] not in RESULTS:
            return Reply(status=400)
        if message["method"] == "tools/call":
            stop.send()
            leaving.wait(60)
        answer = {"jsonrpc": "2.0", "id": message["id"], "result": RESULTS[message["method"]]}
        return Reply(answer, headers={"Mcp-Session-Id": "1"})

    connect(host, web_server.on("/mcp", serve), "find")
    before = open_requests()
    with stop.applied():
        assert host.run("shop_find").error.kind == "stopped"
    wait_until(lambda: open_requests() <= before)
    leaving.set()
    left.set()
    assert (host.run("shop_find").output, caplog.messages) == ("done", [])
