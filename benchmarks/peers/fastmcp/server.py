"""FastMCP at its fastest documented settings, with the benchmark's tools as Python functions.

It has no sessions, streams, telemetry or access log, asks for no key, and runs on uvloop and httptools. The
functions are async, so they need no thread, and declare no result, so none is checked.
"""

import sys

import uvloop
from fastmcp import FastMCP
from fastmcp.experimental.transforms.code_mode import CodeMode

port, mode = sys.argv[1:]
server = FastMCP("peer", transforms=[CodeMode()] if mode == "code" else [])


@server.tool
async def trivial(a: int, b: int):
    return {"sum": a + b}


@server.tool
async def orders(count: int):
    return {
        "rows": [
            {"id": i, "customer": f"customer {i % 97}", "total": i * 7919 % 1000, "paid": i % 3 > 0}
            for i in range(count)
        ]
    }


uvloop.run(
    server.run_http_async(
        port=int(port),
        stateless_http=True,
        json_response=True,
        show_banner=False,
        log_level="error",
        uvicorn_config={"http": "httptools", "access_log": False},
    )
)
