"""The sandbox and `Toolhost.run`, against isolated-vm and mini-racer's own API."""

import asyncio
import json
import time

import httpx
from py_mini_racer import MiniRacer, mini_racer

from benchmarks.processes import isolated_vm, origin_server
from benchmarks.timing import at_least, at_most, in_turns, timed, warm_and_cold
from benchmarks.workloads import (
    COMPUTATION,
    COMPUTATION_OUTPUT,
    PARAMS,
    TRIVIAL,
    TRIVIAL_OUTPUT,
    expect,
    new_host,
    store,
)
from toolhost.sandbox.invocation import Answer
from toolhost.tools.invocations import plain_invocation

CALLS = 1000


def trivial() -> None:
    with new_host() as host, isolated_vm() as ivm:
        tool = store(host, "trivial", TRIVIAL)
        invocation = plain_invocation(TRIVIAL, host.settings.limits, tool)

        def sandbox() -> None:
            (outcome,) = host.sandbox.run(
                invocation._replace(params_json=json.dumps(PARAMS)), lambda *_: Answer(None)
            )
            expect(outcome.value, TRIVIAL_OUTPUT)

        contenders = {
            "toolhost's sandbox": timed(sandbox),
            "isolated-vm": ivm(TRIVIAL, TRIVIAL_OUTPUT, False),
            "Toolhost.run": timed(lambda: expect(host.run(tool, PARAMS), TRIVIAL_OUTPUT)),
            "mini-racer's API": _mini_racer_run,
            "isolated-vm, built ahead (no process boundary)": ivm(TRIVIAL, TRIVIAL_OUTPUT, True),
        }
        timings = warm_and_cold("A trivial tool", contenders)
        for (ours, theirs, whole, api, _ahead), target in zip(timings, (3, 2), strict=True):
            at_least("sandbox, times faster than isolated-vm", theirs / ours, 3)
            at_least("sandbox, times faster than mini-racer's API", api / ours, 6)
            at_least("Toolhost.run, times faster than isolated-vm", theirs / whole, target)


def _mini_racer_run() -> float:
    started = time.perf_counter()
    with MiniRacer() as context:
        context.set_hard_memory_limit(10_000_000)
        context.eval(TRIVIAL, timeout_sec=2)
        expect(context.call("invoke", PARAMS, timeout_sec=2), TRIVIAL_OUTPUT)
        return (time.perf_counter() - started) * 1000


def host_call() -> None:
    loop = f"for (let i = 0; i < {CALLS}; i++)"

    async def nothing() -> None:
        pass

    async def callbacks() -> float:
        with mini_racer() as context:
            async with context.wrap_py_function(nothing) as function:
                context.eval("globalThis")["nothing"] = function  # type: ignore[index, call-overload]
                started = time.perf_counter()
                await context.eval(f"(async () => {{ {loop} await nothing(); }})()")  # type: ignore[misc]
                return (time.perf_counter() - started) * 1000

    with new_host() as host:
        tool = store(host, "calls", f"function invoke() {{ {loop} chain.setCustomRaw(); }}")
        contenders = {
            "Toolhost.run": timed(lambda: expect(host.run(tool), None)),
            "mini-racer's async callback": lambda: asyncio.run(callbacks()),
        }
        ours, theirs = in_turns(f"{CALLS} host calls that do no work", contenders, rounds=20).values()
    at_most("a host call, times mini-racer's callback", ours.p50 / theirs.p50, 0.4)


def large_fetch() -> None:
    with new_host() as host, origin_server() as (port, _), httpx.Client(trust_env=False) as client:
        url = f"http://127.0.0.1:{port}/orders"
        digest = f"JSON.parse(http.get('{url}').body).reduce((sum, order) => sum + order.total, 0)"
        tool = store(host, "digest", f"function invoke() {{ return {digest}; }}")

        def plain() -> int:
            return sum(order["total"] for order in json.loads(client.get(url).text))

        total = plain()
        contenders = {
            "Toolhost.run": timed(lambda: expect(host.run(tool), total)),
            "httpx and json.loads": timed(plain),
        }
        ours, theirs = in_turns("Fetching 1 MB of JSON for a digest of it", contenders, rounds=60).values()
    at_most("the tool, times plain Python", ours.p50 / theirs.p50, 2)


def computation() -> None:
    with new_host() as host, isolated_vm() as ivm:
        tool = store(host, "computation", COMPUTATION)
        contenders = {
            "Toolhost.run": timed(lambda: expect(host.run(tool), COMPUTATION_OUTPUT)),
            "isolated-vm": ivm(COMPUTATION, COMPUTATION_OUTPUT, False),
        }
        ours, theirs = in_turns("Pure computation", contenders, rounds=20).values()
    at_most("the tool, times isolated-vm", ours.p50 / theirs.p50, 1.1)


def overlapping_fetches() -> None:
    with new_host() as host, origin_server() as (port, _):
        fetches = f"Array.from({{ length: params.a }}, () => fetch('http://127.0.0.1:{port}/slow?200'))"
        tool = store(host, "fetches", f"async function invoke(params) {{ await Promise.all({fetches}); }}")
        contenders = {
            "ten under Promise.all": timed(lambda: expect(host.run(tool, {"a": 10}), None)),
            "one": timed(lambda: expect(host.run(tool, {"a": 1}), None)),
        }
        ten, one = in_turns("Requests of 200 ms", contenders, rounds=5).values()
    at_most("ten, times one", ten.p50 / one.p50, 1.5)
