"""Model servers on loopback that give scripted answers, streamed or whole as each request asks.

    with OpenAIServer() as model:
        model.add_to(host.services)
        model.will(call("loan_quote", amount=1000), "It is 85.61 a month.")

Like the real ones, they refuse a call without its result, a bad tool name and arguments that are not JSON.
"""

import itertools
import json
import re
from collections import deque
from dataclasses import dataclass, field

import pytest

from tests.support.web_server import Reply, WebServer
from toolhost.models.spec import ModelSpec

_call_numbers = itertools.count(1)


@dataclass
class Call:
    name: str
    arguments: str
    id: str = field(default_factory=lambda: f"call_{next(_call_numbers)}")


@dataclass
class Thought:
    text: str


class RefusedError(Exception):
    """Holds the error's message, or all of its body."""


def call(name, /, **arguments):
    return Call(name, json.dumps(arguments))


def sse(events, named=False):
    """A streamed reply of exactly these events."""
    lines = ((f"event: {e['type']}\n" if named else "") + f"data: {json.dumps(e)}\n\n" for e in events)
    return Reply((line.encode() for line in lines), headers={"Content-Type": "text/event-stream"})


def fragments(text):
    return [text[start : start + 5] for start in range(0, len(text), 5)]


class ModelServer(WebServer):
    model_id, key_header, named_events = "test-model", "Authorization", False

    def __init__(self, tls=None):
        super().__init__(tls)
        self._answers = deque()
        self.on(self.path, self._answer)

    def add_to(self, services, name="scripted", **fields):
        fields = {"provider": self.provider, "model_id": self.model_id, "base_url": self.base_url, **fields}
        return services.models.add(ModelSpec(name=name, **fields))

    def will_pass_the_test(self):
        """The answers that `model test` needs."""
        self.will(call("get_wifi_code", room="kitchen"), "It is 4172.", "OK")

    def will(self, *answers):
        """One per request: text, a Call, a Thought, a list of those, a Reply, or a function of the body."""
        self._answers.extend(answers)

    @property
    def bodies(self):
        return [request.json for request in self.requests]

    def _answer(self, request):
        body = request.json
        try:
            self.check(body)
            answer = self._answers.popleft()
        except RefusedError as refused:
            (error,) = refused.args
            return Reply({"error": {"message": error} if isinstance(error, str) else error}, 400)
        except (AssertionError, ValueError, IndexError) as error:
            return Reply({"error": {"message": f"The scripted server refuses: {error!r}"}}, 400)
        answer = answer(body) if callable(answer) else answer
        if isinstance(answer, Reply):
            return answer
        parts = answer if isinstance(answer, list) else [answer]
        text = "".join(part for part in parts if isinstance(part, str))
        calls = [part for part in parts if isinstance(part, Call)]
        thought = "".join(part.text for part in parts if isinstance(part, Thought))
        return self.reply(request, text, calls, thought)

    def reply(self, request, text, calls, thought):
        if request.json.get("stream"):
            return sse(self.events(text, calls, thought), named=self.named_events)
        return self.whole(text, calls, thought)


def _check_names(names):
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in names), names


class OpenAIServer(ModelServer):
    provider, path = "openai", "/v1/chat/completions"

    @property
    def base_url(self):
        return f"{self.url}/v1"

    def system(self, request=-1):
        return "".join(m["content"] for m in self.bodies[request]["messages"] if m["role"] == "system")

    def said(self, request=-1):
        """The texts of the user and the model, in order."""
        messages = self.bodies[request]["messages"]
        return [m["content"] for m in messages if m["role"] in ("user", "assistant") and m["content"]]

    def results(self, request=-1):
        return [m["content"] for m in self.bodies[request]["messages"] if m["role"] == "tool"]

    def offered(self, request=-1):
        return [tool["function"]["name"] for tool in self.bodies[request].get("tools", [])]

    def choice(self, request=-1):
        """None, "none", or the name of the forced tool."""
        choice = self.bodies[request].get("tool_choice")
        if choice == "required":
            (only,) = self.offered(request)
            return only
        return (
            choice["function"]["name"] if isinstance(choice, dict) else None if choice == "auto" else choice
        )

    def check(self, body):
        _check_names([tool["function"]["name"] for tool in body.get("tools", [])])
        waiting = []
        for message in body["messages"]:
            if message["role"] == "tool":
                waiting.remove(message["tool_call_id"])
                continue
            assert not waiting, "a call has no result"
            for made in message.get("tool_calls", []):
                _check_names([made["function"]["name"]])
                assert isinstance(json.loads(made["function"]["arguments"]), dict)
                waiting.append(made["id"])
        assert not waiting, "a call has no result"

    def whole(self, text, calls, thought=""):
        message = {"role": "assistant", "content": text or None} | (
            self.reasoning(thought) if thought else {}
        )
        if calls:
            message["tool_calls"] = [self._call(made, made.arguments) for made in calls]
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
        return {"choices": [choice], "usage": {"prompt_tokens": 11, "completion_tokens": 7}}

    def events(self, text, calls, thought=""):
        yield chunk(role="assistant", content="")
        yield from self.reasoning_chunks(thought) if thought else ()
        yield from (chunk(content=piece) for piece in fragments(text))
        for index, made in enumerate(calls):
            yield from self.call_chunks(index, made)
        yield chunk("tool_calls" if calls else "stop")
        yield {"choices": [], "usage": {"prompt_tokens": 11, "completion_tokens": 7}}

    def call_chunks(self, index, made):
        yield chunk(tool_calls=[{"index": index, **self._call(made, "")}])
        for piece in fragments(made.arguments):
            yield chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])

    def reasoning(self, thought):
        return {"reasoning_content": thought}

    def reasoning_chunks(self, thought):
        return (chunk(**self.reasoning(piece)) for piece in fragments(thought))

    def _call(self, made, arguments):
        return {"id": made.id, "type": "function", "function": {"name": made.name, "arguments": arguments}}


def chunk(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def _text(content):
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


class AnthropicServer(ModelServer):
    provider, path = "anthropic", "/v1/messages"
    key_header, named_events = "X-Api-Key", True

    @property
    def base_url(self):
        return self.url

    def system(self, request=-1):
        return _text(self.bodies[request].get("system", ""))

    def said(self, request=-1):
        return [block["text"] for block in self._blocks(request) if block["type"] == "text"]

    def results(self, request=-1):
        return [_text(block["content"]) for block in self._blocks(request) if block["type"] == "tool_result"]

    def offered(self, request=-1):
        return [tool["name"] for tool in self.bodies[request].get("tools", [])]

    def choice(self, request=-1):
        choice = self.bodies[request].get("tool_choice", {"type": "auto"})
        if choice["type"] == "any":
            (only,) = self.offered(request)
            return only
        return {"auto": None, "none": "none", "tool": choice.get("name")}[choice["type"]]

    def _blocks(self, request):
        return [block for message in self.bodies[request]["messages"] for block in message["content"]]

    def check(self, body):
        assert body["max_tokens"] > 0
        _check_names([tool["name"] for tool in body.get("tools", [])])
        waiting = []
        for message, role in zip(body["messages"], itertools.cycle(["user", "assistant"])):
            blocks = message["content"]
            assert message["role"] == role and blocks, "turns must alternate"
            assert all(block["text"].strip() for block in blocks if block["type"] == "text")
            answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            assert answered == waiting, "calls and results do not match"
            _check_names([block["name"] for block in blocks if block["type"] == "tool_use"])
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        assert not waiting, "a call has no result"

    def whole(self, text, calls, thought=""):
        blocks = [{"type": "thinking", "thinking": thought, "signature": self.signature()}] if thought else []
        blocks += [{"type": "text", "text": text}] * bool(text)
        blocks += [self._call(made, json.loads(made.arguments or "{}")) for made in calls]
        reason = "tool_use" if calls else "end_turn"
        return self.message(blocks, 7) | {"stop_reason": reason}

    def signature(self):
        return "signed"

    def message(self, blocks, output_tokens):
        usage = {"input_tokens": 11, "output_tokens": output_tokens}
        named = {"id": "msg_1", "type": "message", "role": "assistant", "model": self.model_id}
        return named | {"content": blocks, "usage": usage}

    def events(self, text, calls, thought=""):
        yield {"type": "message_start", "message": self.message([], 1)}
        thinking = {"type": "thinking", "thinking": "", "signature": ""}
        blocks = [(thinking, "thinking_delta", "thinking", thought)] * bool(thought)
        blocks += [({"type": "text", "text": ""}, "text_delta", "text", text)] * bool(text)
        blocks += [
            (self._call(made, {}), "input_json_delta", "partial_json", made.arguments) for made in calls
        ]
        for index, (block, kind, name, content) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            for piece in fragments(content):
                yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, name: piece}}
            if block is thinking:
                signed = {"type": "signature_delta", "signature": self.signature()}
                yield {"type": "content_block_delta", "index": index, "delta": signed}
            yield {"type": "content_block_stop", "index": index}
        reason = "tool_use" if calls else "end_turn"
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 7}}
        yield {"type": "message_stop"}

    def _call(self, made, arguments):
        return {"type": "tool_use", "id": made.id, "name": made.name, "input": arguments}


@pytest.fixture
def model(host):
    """The default model."""
    with OpenAIServer() as server:
        server.add_to(host.services)
        yield server


@pytest.fixture(params=[OpenAIServer, AnthropicServer])
def either_model(host, request):
    with request.param() as server:
        server.add_to(host.services)
        yield server
