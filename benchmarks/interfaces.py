"""One site, reached through each interface that users call."""

import json
import time
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import httpx

from benchmarks.processes import command, toolhost_server
from benchmarks.workloads import expect, new_key, sign_in
from toolhost import Toolhost

NAMES = ("Python", "REST", "MCP", "Panel", "CLI")
Ways = Mapping[str, Callable[[], object]]


class Row(NamedTuple):
    title: str
    ways: Ways
    floor: Callable[[], object] | None = None
    """The same work with no toolhost: a bare call of a Python library."""


class Interfaces:
    def __init__(self, host: Toolhost, api: httpx.Client, panel: httpx.Client, folder: Path) -> None:
        self._host, self._api, self._panel = host, api, panel
        self.folder = folder
        """For inputs, outside the site's own."""

    def run(self, tool_name: str, params: dict[str, int], output: object, *files: Path) -> Ways:
        tool = self._host.tools.get(tool_name)
        draft = {
            "spec": tool.spec.model_dump(mode="json"),
            "tool_id": tool.id,
            "real_writes": True,
            "arguments": json.dumps(params),
            "connection_bindings": self._host.services.connection_store.bindings(tool.id),
            "files": [
                {"filename": file.name, "base64": b64encode(file.read_bytes()).decode()} for file in files
            ],
        }
        path = f"/api/v1/tools/{tool_name}/run"
        words = [
            "run",
            tool_name,
            "--json",
            "--params",
            json.dumps(params),
            *(f"--file={file}" for file in files),
        ]
        structured = output if isinstance(output, dict) else {"result": output}

        def check(run: Any) -> None:
            expect(run["error"] or run["output"], output)

        ways = {
            "Python": lambda: expect(self._host.run(tool_name, params, files=files), output),
            # It has the output only as HTML.
            "Panel": lambda: expect(_post(self._panel, "/admin/tools/run", draft)["error"], None),
            "CLI": lambda: check(json.loads(command(self._host, *words))),
        }
        # These take files only in a conversation.
        others = {
            "REST": lambda: check(_post(self._api, path, {"params": params})),
            "MCP": lambda: expect(self.call_over_mcp(tool_name, params), structured),
        }
        return ways if files else ways | others

    def call_over_mcp(self, name: str, arguments: Mapping[str, object], mode: str = "direct") -> Any:
        call = {"name": name, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        result = _post(self._api, f"/mcp?mode={mode}", message)["result"]
        return result.get("structuredContent", result)

    def chat(self, persona: str) -> Ways:
        request = {"model": persona, "messages": [{"role": "user", "content": "Hello"}]}
        return {
            "Python": lambda: expect(len(self._host.chat(persona, "Hello").tool_executions), 1),
            "REST": lambda: _post(self._api, "/v1/chat/completions", request),
            "CLI": lambda: command(self._host, "chat", persona, "-m", "Hello"),
        }

    def index(self, tool_name: str, new_file: Callable[[], Path]) -> Ways:
        """From handing a document over until it is searchable."""
        tool_id, index = self._host.tools.get(tool_name).id, self._host.services.index

        def until_ready(add: Callable[[Path], object]) -> Callable[[], None]:
            def work() -> None:
                add(file := new_file())
                while (state := index.get(tool_id, file.name).state) == "indexing":
                    time.sleep(0.005)
                expect(state, "ready")

            return work

        rest, panel = f"/api/v1/tools/{tool_name}/documents", f"/admin/tools/{tool_id}/documents"
        return {
            "Python": until_ready(lambda file: index.add_file(tool_id, file)),
            "REST": until_ready(lambda file: self._api.put(f"{rest}/{file.name}", content=file.read_bytes())),
            "Panel": until_ready(
                lambda file: self._panel.post(panel, files={"file": (file.name, file.read_bytes())})
            ),
            "CLI": until_ready(lambda file: command(self._host, "docs", "add", tool_name, str(file))),
        }


@contextmanager
def interfaces_of(host: Toolhost) -> Iterator[Interfaces]:
    headers = {
        "Authorization": f"Bearer {new_key(host, admin=True)}",
        "Accept": "application/json, text/event-stream",
    }
    with (
        toolhost_server(host) as (port, _),
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=300, trust_env=False
        ) as api,
        httpx.Client(base_url=api.base_url, timeout=300, trust_env=False) as panel,
        TemporaryDirectory() as folder,
    ):
        panel.headers["X-CSRFToken"] = sign_in(host, panel)
        yield Interfaces(host, api, panel, Path(folder))


def _post(client: httpx.Client, path: str, body: object) -> Any:
    return client.post(path, json=body).raise_for_status().json()
