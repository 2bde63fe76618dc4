"""Stop reaches whatever a turn's tools are waiting for."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.support.endings import hanging
from tests.support.model_servers import call
from tests.support.personas import store_body, store_persona
from tests.support.waiting import wait_until
from toolhost import Toolhost, tool
from toolhost.personas.events import TurnError

__all__ = ["hanging"]

WAITS = {
    "computing": "while (true) {}",
    "sleep": "sleep(60000)",
    "timer": "await new Promise((done) => setTimeout(done, 60000))",
    "http": "try { http.get('URL') } catch {}",
    "fetch": "await fetch('URL').catch(() => {})",
    "model": "try { llm.generate('a') } catch {}",
}


def store_slow(host, wait):
    body = f"storage.set('began', 1); {wait}; storage.set('went on', 1)"
    stored = store_body(host, "slow", body, limits={"cpu_ms": 60_000})
    return host.services.storage.of(stored.id, "slow")


def stopped(host, is_ready, stopper=None, **given):
    store_persona(host)
    with ThreadPoolExecutor(1) as thread:
        reading = thread.submit(host.chat, "Helper", "Go", conversation="c", **given)
        wait_until(is_ready)
        (stopper or host).personas.stop("c")
        return reading.result(20)


@pytest.mark.parametrize("kind", WAITS)
def test_a_script_is_ended(host, model, hanging, kind):
    model.on("/hangs", hanging)
    storage = store_slow(host, WAITS[kind].replace("URL", f"{model.url}/hangs"))
    model.will(call("slow"), hanging)
    is_request = kind in ("http", "fetch", "model")
    reply = stopped(
        host, hanging.began.is_set if is_request else lambda: storage.get("began"), tools=["slow"]
    )
    assert (reply.status, reply.tool_executions[0].error.kind) == ("interrupted", "stopped")
    assert "may or may not have taken effect" in reply.tool_uses[0].result
    assert not is_request or hanging.hung_up.wait(20)
    assert (storage.get("went on"), host.pool.busy) == (None, 0)
    assert host.run(store_body(host, "next", "return 1")).output == 1


def test_scripts_that_run_together_are_ended_from_another_node(host, model):
    store_body(host, "slow", "sleep(60000)", parallel_safe=True)
    model.will([call("slow"), call("slow")])
    with Toolhost() as other:
        reply = stopped(host, lambda: host.pool.busy == 2, other, tools=["slow"])
    assert [run.error.kind for run in reply.tool_executions] == ["stopped"] * 2


def test_a_turn_that_a_tool_began_is_ended(host, model, hanging):
    @tool
    def ask() -> str:
        return host.chat("Helper", "Inner").status

    model.will(call("ask"), hanging)
    assert stopped(host, hanging.began.is_set, tools=[ask]).tool_uses[0].result == "interrupted"
    assert hanging.hung_up.wait(20)


def test_cancelling_arun_ends_the_script(host):
    storage = store_slow(host, WAITS["sleep"])

    async def main():
        task = asyncio.create_task(host.arun("slow"))
        await asyncio.to_thread(wait_until, lambda: storage.get("began"))
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)

    asyncio.run(main())
    wait_until(lambda: host.history.search().items)
    assert host.runs.get(host.history.search().items[0].id).error.kind == "stopped"


def test_a_server_that_shuts_down_lets_a_script_finish(host, model):
    began, release = Event(), Event()
    model.on("/slow", lambda _request: (began.set(), release.wait(20), "Paid")[-1])
    store_body(host, "pay", f"return http.get('{model.url}/slow').body")
    store_persona(host, tools=["pay"])
    model.will(call("pay"))
    with ThreadPoolExecutor(1) as thread:
        reading = thread.submit(host.chat, "Helper", "Go")
        assert began.wait(20)
        host.personas.stop_all()
        release.set()
        with pytest.raises(TurnError) as failure:
            reading.result(20)
    assert failure.value.reply.tool_uses[0].result == "Paid"
