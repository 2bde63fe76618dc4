"""A streamed persona turn with one call and 50 tools, against a model on loopback that answers at once."""

import asyncio
import json
from collections.abc import Callable, Sequence
from uuid import uuid4

import httpx
from openai import AsyncOpenAI
from pydantic_ai import Agent, Tool
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.tools import ToolDefinition

from benchmarks.processes import origin_server
from benchmarks.timing import at_least, at_most, in_turns, timed
from benchmarks.workloads import TRIVIAL, TRIVIAL_OUTPUT, expect, new_host, store
from toolhost import Persona, Toolhost
from toolhost.models.spec import ModelSpec
from toolhost.personas.events import Done

TOOLS = [f"tool_{number}" for number in range(50)]
SYSTEM_PROMPT, ANSWER = "Help.", "Five."
LONG_ANSWER = "word " * 2000
STREAM = "The stream, through Pydantic AI's model class"
TURN, BARE, AGENT = "toolhost", "The two requests, through Pydantic AI's model class", "Pydantic AI's Agent"


def turn() -> None:
    """The peers keep their event loop and their connection, and store nothing."""
    with (
        new_host() as host,
        origin_server() as (port, _),
        httpx.Client(trust_env=False) as client,
        asyncio.Runner() as loop,
    ):
        url = f"http://127.0.0.1:{port}/v1"
        sdk = AsyncOpenAI(base_url=url, api_key="none")
        model = OpenAIChatModel("instant", provider=OpenAIProvider(openai_client=sdk))
        _store_persona(host, url)
        bodies = [sent.body for sent in host.personas.conversations.requests(_turn(host)).items]
        offered = [_definition(**tool["function"]) for tool in json.loads(bodies[0])["tools"]]
        expect([tool.name for tool in offered], TOOLS)
        parameters = ModelRequestParameters(function_tools=offered)
        agent = Agent(model, system_prompt=SYSTEM_PROMPT, tools=[Tool(_add, name=name) for name in TOOLS])
        contenders: dict[str, Callable[[], object]] = {
            TURN: lambda: _turn(host),
            BARE: lambda: loop.run(_bare_requests(model, parameters)),
            AGENT: lambda: loop.run(_agent_turn(agent)),
            "The two bodies, through httpx": lambda: _post(client, url, bodies),
        }
        measures = {name: timed(work) for name, work in contenders.items()}
        timings = in_turns("A streamed turn with one call and 50 tools", measures, rounds=100)
        loop.run(sdk.close())
    at_most("times its bare requests", timings[TURN].p50 / timings[BARE].p50, 1.3)
    at_least("times faster than the Agent", timings[AGENT].p50 / timings[TURN].p50, 1)


def long_answer() -> None:
    """A turn asks its model for a stream even if its caller waits for the whole."""
    with new_host() as host, origin_server() as (port, _), asyncio.Runner() as loop:
        url = f"http://127.0.0.1:{port}/v1"
        sdk = AsyncOpenAI(base_url=url, api_key="none")
        model = OpenAIChatModel("instant", provider=OpenAIProvider(openai_client=sdk))
        _store_persona(host, url)
        persona = Persona(name="Writer", system_prompt=SYSTEM_PROMPT)
        question: list[ModelMessage] = [ModelRequest([UserPromptPart("Write.")])]
        contenders: dict[str, Callable[[], object]] = {
            TURN: lambda: expect(host.personas.chat(persona, _question()).text, LONG_ANSWER),
            STREAM: lambda: expect(
                loop.run(_ask(model, question, ModelRequestParameters())).text, LONG_ANSWER
            ),
        }
        measures = {name: timed(work) for name, work in contenders.items()}
        timings = in_turns("An answer of 2,000 chunks, asked for whole", measures, rounds=15)
        loop.run(sdk.close())
    at_most("times its bare stream", timings[TURN].p50 / timings[STREAM].p50, 1.5)


def _store_persona(host: Toolhost, url: str) -> None:
    model = ModelSpec(name="instant", provider="openai-compatible", model_id="instant", base_url=url)
    host.services.models.add(model)
    tools = [store(host, name, TRIVIAL) for name in TOOLS]
    fields = {"name": "Helper", "system_prompt": SYSTEM_PROMPT, "tools": tools}
    host.personas.store.save(Persona.model_validate(fields), author="benchmark")


def _question() -> str:
    """Never the same, as toolhost stores no text twice."""
    return f"What is 2 and 3? It is for order {uuid4()}."


def _turn(host: Toolhost) -> str:
    *_, done = host.stream("Helper", _question())
    assert isinstance(done, Done), done
    expect((done.reply.text, [run.output for run in done.reply.tool_executions]), (ANSWER, [TRIVIAL_OUTPUT]))
    return done.reply.conversation_id


def _definition(name: str, description: str, parameters: dict[str, object]) -> ToolDefinition:
    return ToolDefinition(name=name, description=description, parameters_json_schema=parameters, strict=False)


async def _ask(
    model: OpenAIChatModel, messages: list[ModelMessage], parameters: ModelRequestParameters
) -> ModelResponse:
    async with model.request_stream(messages, None, parameters) as stream:
        async for _ in stream:
            pass
    return stream.get()


async def _bare_requests(model: OpenAIChatModel, parameters: ModelRequestParameters) -> None:
    """No tool runs: its result is known beforehand."""
    question = ModelRequest([SystemPromptPart(SYSTEM_PROMPT), UserPromptPart(_question())])
    calling = await _ask(model, [question], parameters)
    (call,) = calling.tool_calls
    result = ModelRequest([ToolReturnPart(call.tool_name, json.dumps(TRIVIAL_OUTPUT), call.tool_call_id)])
    expect((await _ask(model, [question, calling, result], parameters)).text, ANSWER)


async def _add(a: float, b: float) -> dict[str, float]:
    """Adds.

    Args:
        a: a
        b: b
    """
    return {"sum": a + b}


async def _agent_turn(agent: Agent) -> None:
    async with agent.run_stream(_question()) as run:
        text = "".join([piece async for piece in run.stream_text(delta=True, debounce_by=None)])
    parts = (part for message in run.all_messages() for part in message.parts)
    results = [part.content for part in parts if isinstance(part, ToolReturnPart)]
    expect((text, results), (ANSWER, [TRIVIAL_OUTPUT]))


def _post(client: httpx.Client, url: str, bodies: Sequence[str]) -> None:
    for body in bodies:
        with client.stream("POST", f"{url}/chat/completions", content=body) as response:
            first, *_ = response.iter_lines()
    expect(json.loads(first.removeprefix("data: "))["choices"][0]["delta"]["content"], ANSWER)
