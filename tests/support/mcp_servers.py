"""MCP servers on loopback: one on the SDK whose tools a test sets, and third parties' programs."""

import os
import socket
import subprocess
from contextlib import contextmanager
from inspect import isawaitable
from pathlib import Path
from threading import Thread

import httpx
import uvicorn
from mcp import types
from mcp.server import Server
from starlette.responses import Response

from tests.support.needs import missing
from tests.support.waiting import wait_until
from toolhost.accounts.caller import CLI
from toolhost.admin import connections, mcp_servers
from toolhost.connections.mcp.spec import McpServer

PROGRAMS = Path(__file__).parents[1] / "programs" / "mcp"


def connect(host, url, *names, name="shop", **settings):
    """Adds the server, and picks the tools that are named."""
    connections.create(host, CLI, McpServer(name=name, url=url, private_hosts=["127.0.0.1"], **settings))
    return mcp_servers.pick(host, CLI, name, dict.fromkeys(names)) if names else []


class SdkServer:
    def __init__(self):
        self.reset()
        server = Server("test", on_list_tools=self._list, on_call_tool=self._call)
        self._app = server.streamable_http_app()
        self._socket = socket.create_server(("127.0.0.1", 0))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}/mcp"
        config = uvicorn.Config(self._guarded, interface="asgi3", log_config=None, ws="none")
        self._server = uvicorn.Server(config)
        self._thread = Thread(target=self._server.run, args=([self._socket],), daemon=True)
        self._thread.start()
        wait_until(lambda: self._server.started)

    def reset(self):
        self.tools, self.answers, self.calls, self.requests = {}, {}, [], []
        self.refuse = lambda _headers: None

    def close(self):
        self._server.should_exit = True
        self._thread.join()

    def offer(self, name, answer=None, *, read_only=True, **fields):
        """`answer` takes the arguments, and gives text or a result."""
        fields = {"description": f"Does {name}.", "input_schema": {"type": "object"}} | fields
        hints = types.ToolAnnotations(read_only_hint=read_only)
        self.tools[name] = types.Tool(name=name, annotations=hints, **fields)
        self.answers[name] = answer or (lambda _arguments: "done")

    async def _guarded(self, scope, receive, send):
        refusal = None
        if scope["type"] == "http":
            self.requests.append({name.decode(): value.decode() for name, value in scope["headers"]})
            refusal = self.refuse(self.requests[-1])
        await (Response(status_code=refusal) if isinstance(refusal, int) else refusal or self._app)(
            scope, receive, send
        )

    async def _list(self, _context, params):
        start = int(params.cursor) if params and params.cursor else 0
        more = str(start + 2) if start + 2 < len(self.tools) else None
        return types.ListToolsResult(tools=list(self.tools.values())[start : start + 2], next_cursor=more)

    async def _call(self, _context, params):
        self.calls.append((params.name, params.arguments))
        answer = self.answers[params.name](params.arguments)
        answer = await answer if isawaitable(answer) else answer
        return (
            types.CallToolResult(content=[types.TextContent(text=answer)]) if type(answer) is str else answer
        )


def installed(path):
    if not (PROGRAMS / path).exists():
        missing("the MCP programs are not installed; `make mcp-programs` does that")
    return str(PROGRAMS / path)


@contextmanager
def listening(command, port, **environment):
    def is_up():
        assert process.poll() is None, f"{command} ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(is_up, 120)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.kill()


def sign_in(host, name="shop"):
    """As an admin's browser does it, at a provider that asks no questions."""
    connection = host.services.connection_store.get(name)
    url, pending = host.services.connections.consents.begin(connection, "http://127.0.0.1:1/callback")
    back = httpx.URL(httpx.get(url).headers["location"])
    connections.connect(host, CLI, pending, dict(back.params))


def conformance():
    """The suite's command."""
    node = os.environ.get("NODE22") or missing("NODE22 does not name the program of Node 22 or later")
    return [node, installed("node_modules/@modelcontextprotocol/conformance/dist/index.js")]
