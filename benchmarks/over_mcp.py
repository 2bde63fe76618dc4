"""`toolhost serve` with its shipped defaults, against FastMCP. One client sends both the same messages."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from benchmarks.client import Connection, Target
from benchmarks.processes import PEERS, listening, toolhost_server
from benchmarks.timing import Measure, at_least, in_turns, timed
from benchmarks.workloads import PARAMS, TRIVIAL, new_host, new_key, store

CURRENT_VERSION = "2026-07-28"
VERSIONS = (CURRENT_VERSION, "2025-11-25")
ROWS = 10_000
REST_SECONDS = 0.03
"""toolhost replaces a spent process after it has answered, which must not fall into the peer's time."""

ORDERS = """
function invoke({ count }) {
  const order = (_, i) => (
    { id: i, customer: `customer ${i % 97}`, total: (i * 7919) % 1000, paid: i % 3 > 0 }
  );
  return { rows: Array.from({ length: count }, order) };
}"""

TEN_CALLS = """
let sum = 0;
for (let b = 1; b <= 10; b++) ({ sum } = await tools.trivial({ a: sum, b }));
return { sum };"""
TEN_CALLS_IN_PYTHON = """
total = 0
for b in range(1, 11):
    total = (await call_tool("trivial", {"a": total, "b": b}))["sum"]
return {"sum": total}"""

FILTER = f"""
const {{ rows }} = await tools.orders({{ count: {ROWS} }});
return {{ sum: rows.filter((row) => !row.paid && row.total > 900).reduce((sum, row) => sum + row.id, 0) }};"""
FILTER_IN_PYTHON = f"""
rows = (await call_tool("orders", {{"count": {ROWS}}}))["rows"]
return {{"sum": sum([row["id"] for row in rows if not row["paid"] and row["total"] > 900])}}"""
FILTERED_SUM = sum(i for i in range(0, ROWS, 3) if i * 7919 % 1000 > 900)

Call = tuple[str, Mapping[str, object]]
"""A tool's name and its arguments."""


class Servers:
    def __init__(self, port: int, path: str, key: str, peer_port: int) -> None:
        self._port, self._path, self._key, self._peer_port = port, path, key, peer_port

    @contextmanager
    def calling(self, ours: Call, theirs: Call, total: int, version: str) -> Iterator[dict[str, Measure]]:
        targets = {
            "toolhost": self._target(self._port, self._path, ours, total, version),
            "FastMCP": self._target(self._peer_port, "/mcp", theirs, total, version),
        }
        with ExitStack() as opened:
            yield {
                name: timed(opened.enter_context(closing(Connection(target))).request)
                for name, target in targets.items()
            }

    def _target(self, port: int, path: str, call: Call, total: int, version: str) -> Target:
        name, arguments = call
        params: dict[str, object] = {"name": name, "arguments": arguments}
        headers = ["Accept: application/json, text/event-stream", f"MCP-Protocol-Version: {version}"]
        if version == CURRENT_VERSION:
            headers += ["Mcp-Method: tools/call", f"Mcp-Name: {name}"]
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": version,
                "io.modelcontextprotocol/clientInfo": {"name": "benchmark", "version": "1"},
                "io.modelcontextprotocol/clientCapabilities": {},
            }
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return Target(port, path, message, b'{"sum":%d}' % total, self._key, tuple(headers))


@contextmanager
def _servers(mode: str) -> Iterator[Servers]:
    peer = [str(PEERS / "fastmcp/.venv/bin/python"), str(PEERS / "fastmcp/server.py"), "PORT", mode]
    with (
        new_host() as host,
        listening(peer, FASTMCP_TELEMETRY_MODE="off", FASTMCP_CHECK_FOR_UPDATES="off") as (peer_port, _),
    ):
        store(host, "trivial", TRIVIAL)
        store(
            host, "orders", ORDERS, parameters=[{"name": "count", "type": "integer", "description": "count"}]
        )
        with toolhost_server(host) as (port, _):
            yield Servers(port, f"/mcp?mode={mode}", new_key(host), peer_port)


def mcp() -> None:
    call = "trivial", PARAMS
    with _servers("direct") as servers:
        for version in VERSIONS:
            with servers.calling(call, call, 5, version) as contenders:
                for runs_a_turn in (20, 1):
                    title = f"A trivial tool over MCP {version}, {runs_a_turn} a turn"
                    ours, theirs = in_turns(title, contenders, 200 // runs_a_turn, runs_a_turn).values()
                    at_least("times faster than FastMCP", theirs.p50 / ours.p50, 1)


def code_mode() -> None:
    programs = {
        "10 calls, each after the last": (TEN_CALLS, TEN_CALLS_IN_PYTHON, 55),
        f"a filter over {ROWS:,} rows": (FILTER, FILTER_IN_PYTHON, FILTERED_SUM),
    }
    with _servers("code") as servers:
        for title, (code, python, total) in programs.items():
            calls = ("run_code", {"code": code}), ("execute", {"code": python})
            with servers.calling(*calls, total, CURRENT_VERSION) as contenders:
                rested = {name: partial(_after_a_rest, measure) for name, measure in contenders.items()}
                ours, theirs = in_turns(f"Code mode over MCP: {title}", rested, 50).values()
                at_least("times faster than FastMCP", theirs.p50 / ours.p50, 2)


def _after_a_rest(measure: Measure) -> float:
    time.sleep(REST_SECONDS)
    return measure()
