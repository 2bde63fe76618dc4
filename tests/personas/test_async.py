import asyncio
from contextvars import ContextVar
from dataclasses import dataclass

import httpx
import pytest
from pydantic import BaseModel

from tests.support.endings import FIVE_WORDS, hanging
from tests.support.manual import example
from tests.support.model_servers import call
from tests.support.personas import store_body, store_persona
from toolhost import Persona, ToolContext, tool
from toolhost.errors import InvalidError, NotFoundError

__all__ = ["hanging"]

HELPER = Persona(system_prompt="Help.")
request_id = ContextVar("request_id")


def test_async_tools_run_on_the_callers_loop_with_its_client_and_context(host, model, web_server):
    url = web_server.on("/stock", "3")
    model.will([call("stock"), call("stock")], "Three.")

    async def main():
        loop = asyncio.get_running_loop()
        request_id.set("r1")
        async with httpx.AsyncClient(trust_env=False) as client:

            @tool(parallel_safe=True)
            async def stock(context: ToolContext) -> list:
                is_ours = asyncio.get_running_loop() is loop
                return [(await client.get(url)).text, is_ours, request_id.get(), context.caller]

            async def pick(_message, _conversation):
                return [stock]

            await client.get(url)
            reply = await host.achat(HELPER, "Go", tools=pick, context={"caller": "forged"})
            assert (await client.get(url)).text == "3"
            return reply

    assert [run.output for run in asyncio.run(main()).tool_executions] == [["3", True, "r1", "local"]] * 2


def test_more_turns_wait_at_once_than_the_loop_has_threads(host, model):
    turns = 12
    model.will(*[lambda body: "Met." if body["messages"][-1]["role"] == "tool" else call("meet")] * 2 * turns)

    async def main():
        barrier = asyncio.Barrier(turns)

        @tool
        async def meet() -> None:
            await barrier.wait()

        async with asyncio.timeout(60):
            return await asyncio.gather(*(host.achat(HELPER, "Go", tools=[meet]) for _ in range(turns)))

    assert {reply.text for reply in asyncio.run(main())} == {"Met."}


def test_arun_runs_a_script_and_errors_are_raised_as_they_are(host):
    store_body(host, "ping", "return 'pong'")
    assert asyncio.run(host.arun("ping")).output == "pong"
    with pytest.raises(NotFoundError):
        asyncio.run(anext(host.astream("Nobody", "Go")))


def test_cancelling_a_stream_cancels_the_request_and_keeps_the_words(host, model, hanging):
    model.will(hanging, "Hello again.")

    async def main():
        heard = asyncio.Event()

        async def read():
            async for event in host.astream(HELPER, "Go", conversation="c"):
                if event.type == "text" and event.text.endswith("five"):
                    heard.set()

        task = asyncio.create_task(read())
        await heard.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await host.achat(HELPER, "Back", conversation="c")

    asyncio.run(main())
    assert hanging.hung_up.wait(30)
    assert model.said() == ["Go", FIVE_WORDS, "Back"]


def test_cancelling_a_chat_cancels_its_async_tool(host, model):
    model.will(call("wait"))

    async def main():
        began, cancelled = asyncio.Event(), asyncio.Event()

        @tool
        async def wait() -> None:
            began.set()
            try:
                await asyncio.sleep(60)
            except asyncio.CancelledError:
                cancelled.set()
                raise

        task = asyncio.create_task(host.achat(HELPER, "Go", tools=[wait], conversation="c"))
        await began.wait()
        task.cancel()
        await asyncio.wait([task])
        await asyncio.wait_for(cancelled.wait(), 30)

    asyncio.run(main())
    assert (host.personas.conversations.get("c").status, len(model.requests)) == ("interrupted", 1)


def test_an_approved_async_tool_runs_on_the_callers_loop_and_may_itself_use_the_host(host, model):
    store_body(host, "ping", "return 'pong'")
    model.will(call("refund"), "Done.")

    async def main():
        loop = asyncio.get_running_loop()

        @tool(requires_approval=True)
        async def refund() -> list:
            return [asyncio.get_running_loop() is loop, (await host.arun("ping")).output]

        paused = await host.achat(HELPER, "Go", tools=[refund], conversation="c")
        given = {"approved": True, "by": "ada", "persona": HELPER, "tools": [refund]}
        return [event async for event in host.personas.adecide("c", paused.approvals[0].id, **given)][-1]

    assert asyncio.run(main()).reply.tool_executions[0].output == [True, "pong"]


class Item(BaseModel):
    name: str


class Order(BaseModel):
    items: list[Item]
    note: str | None = None


@dataclass
class PlainOrder:
    items: list[Item]


@pytest.mark.parametrize("kind", [Order, PlainOrder])
def test_a_class_as_the_response_format_gives_an_instance(host, either_model, kind):
    either_model.will(*['{"items": [{"name": "pen"}]}'] * 2)
    by_argument = host.chat(HELPER, "Go", response_format=kind)
    by_persona = asyncio.run(host.achat(Persona(system_prompt="Help.", response_format=kind), "Go"))
    assert by_argument.parsed == by_persona.parsed == kind(items=[Item(name="pen")])
    assert '"items"' in either_model.requests[0].body.decode().replace('\\"', '"')


def test_an_answer_of_another_shape_fails_the_turn_which_can_be_tried_again(host, model):
    model.will('{"items": 7}', '{"items": []}')
    failed = list(host.stream(HELPER, "Go", conversation="c", response_format=Order))[-1]
    assert (failed.code, failed.reply.text) == ("model", '{"items": 7}')
    assert "does not fit Order" in failed.message and "items" in failed.message
    done = list(host.personas.resume("c", persona=HELPER, response_format=Order))[-1]
    assert done.reply.parsed == Order(items=[])


def test_a_class_that_cannot_serve_is_refused(host, model):
    with pytest.raises(InvalidError, match="Pydantic model or a dataclass"):
        host.chat(HELPER, "Go", response_format=int)
    with pytest.raises(InvalidError, match="cannot be stored"):
        host.personas.store.save(Persona(system_prompt="Help.", response_format=Order), author="test")


def test_the_manuals_examples_run(host, model, capsys):
    store_persona(host, "Support")
    model.will('{"urgent": true, "summary": "Fire"}', "No pens.")
    for heading in ("A typed answer", "Async"):
        exec(example("python.md", heading), {"__name__": __name__})
    assert capsys.readouterr().out == "True\nNo pens."
