"""Scripted servers that refuse what a particular provider refuses. Each rule names its source.

`Thought("...")` in an answer is the model's reasoning, signed where the provider signs it.
"""

import json
import re
from hashlib import sha256

from tests.support.model_servers import (
    AnthropicServer,
    ModelServer,
    OpenAIServer,
    RefusedError,
    chunk,
    fragments,
    sse,
)
from tests.support.web_server import Reply


def _signature(*signed):
    return sha256(json.dumps(signed, sort_keys=True).encode()).hexdigest()


class ResponsesServer(ModelServer):
    """OpenAI's own service, with a model that reasons by default."""

    provider, model_id, path, named_events = "openai-responses", "gpt-5.6", "/v1/responses", True

    def __init__(self):
        super().__init__()
        self.on("/v1/chat/completions", self._chat_completion)

    @property
    def base_url(self):
        return f"{self.url}/v1"

    def _chat_completion(self, request):
        # github.com/BerriAI/litellm/pull/34569: refused also when the request names no effort.
        if request.json.get("tools") and request.json.get("reasoning_effort") != "none":
            message = "Function tools are not supported in /v1/chat/completions. Use /v1/responses."
            return Reply({"error": {"message": message, "param": "reasoning_effort"}}, 400)
        return {"choices": [{"message": {"content": "OK"}, "finish_reason": "stop"}]}

    def check(self, body):
        # openai/types/responses/response_create_params.py has no `stop`, and says that reasoning which is
        # not stored must come back as `encrypted_content`. Pydantic AI's profile has the rule for sampling.
        if unsupported := body.keys() & {"stop", "temperature", "top_p"}:
            raise RefusedError(f"Unsupported parameter: '{unsupported.pop()}'.")
        assert body.get("max_output_tokens", 16) >= 16
        items = body["input"]
        for item in items:
            if item.get("type") == "reasoning" and body.get("store") is False:
                assert item["encrypted_content"] == _signature(item["id"])
        calls, results = (
            sorted(item["call_id"] for item in items if item.get("type") == kind)
            for kind in ("function_call", "function_call_output")
        )
        assert calls == results

    def whole(self, text, calls, thought):
        output = []
        if thought:
            summary = [{"type": "summary_text", "text": thought}]
            item = {"type": "reasoning", "id": f"rs_{len(self.requests)}", "summary": summary}
            output.append(item | {"encrypted_content": _signature(item["id"])})
        if text:
            content = [{"type": "output_text", "text": text, "annotations": []}]
            output.append({"type": "message", "id": "msg_1", "role": "assistant", "content": content})
        for made in calls:
            call = {"call_id": made.id, "name": made.name, "arguments": made.arguments}
            output.append({"type": "function_call", "id": f"fc_{made.id}", **call})
        usage = {"input_tokens": 11, "output_tokens": 7, "total_tokens": 18}
        named = {"id": "resp_1", "object": "response", "created_at": 1, "model": self.model_id}
        return named | {"status": "completed", "output": output, "usage": usage}

    def events(self, text, calls, thought):
        response = self.whole(text, calls, thought)
        begun = response | {"status": "in_progress", "output": [], "usage": None}
        yield {"type": "response.created", "response": begun}
        for index, item in enumerate(response["output"]):
            place = {"output_index": index, "item_id": item["id"], "content_index": 0, "summary_index": 0}
            kind, pieces, blank = {
                "reasoning": ("reasoning_summary_text", thought, {"summary": []}),
                "message": ("output_text", text, {"content": []}),
                "function_call": ("function_call_arguments", item.get("arguments"), {"arguments": ""}),
            }[item["type"]]
            yield {"type": "response.output_item.added", "item": item | blank, **place}
            for piece in fragments(pieces):
                yield {"type": f"response.{kind}.delta", "delta": piece, **place}
            yield {"type": "response.output_item.done", "item": item, **place}
        yield {"type": "response.completed", "response": response}


class AzureServer(ResponsesServer):
    """Azure's v1 API, as pydantic_ai/providers/azure.py describes it."""

    provider, path, key_header = "azure", "/openai/v1/responses", "Api-Key"

    @property
    def base_url(self):
        return self.url


class ClaudeServer(AnthropicServer):
    """Claude 5.1 and later."""

    model_id = "claude-fable-5-1"

    def check(self, body):
        super().check(body)
        # pydantic_ai/profiles/anthropic.py, whose authors saw both shapes get 400.
        if body.get("tool_choice", {}).get("type") in ("tool", "any"):
            raise RefusedError('tool_choice: type "tool" and "any" are not supported for this model.')
        # github.com/anomalyco/opencode/pull/46653, and pydantic_ai/models/anthropic/_thinking_binding.py.
        drops = body.get("thinking", {}).get("block_binding") == {"prefix_mismatch_behavior": "drop_block"}
        if drops and "thinking-binding-controls" in self.requests[-1].headers.get("anthropic-beta", ""):
            return
        for position, message in enumerate(body["messages"]):
            for block in message["content"]:
                if block["type"] == "thinking" and block["signature"] != _bound_to(body, position):
                    raise RefusedError("Invalid `signature`. The block is bound to a different conversation.")

    def signature(self):
        return _bound_to(self.bodies[-1], len(self.bodies[-1]["messages"]))


def _bound_to(body, position):
    def unmarked(value):
        if isinstance(value, dict):
            return {name: unmarked(member) for name, member in value.items() if name != "cache_control"}
        return [unmarked(member) for member in value] if isinstance(value, list) else value

    return _signature(unmarked([body.get("system"), body.get("tools"), body["messages"][:position]]))


class _ExactChatServer(OpenAIServer):
    """Sends the fields that the sloppiest servers leave out."""

    def whole(self, text, calls, thought):
        return self._completed(super().whole(text, calls, thought), "chat.completion")

    def events(self, text, calls, thought):
        for event in super().events(text, calls, thought):
            yield self._completed(event, "chat.completion.chunk")

    def _completed(self, reply, kind):
        usage = {"usage": reply["usage"] | {"total_tokens": 18}} if "usage" in reply else {}
        return (
            reply | usage | {"id": "1", "object": kind, "created": 1, "model": self.model_id, "provider": "A"}
        )


class OpenRouterServer(_ExactChatServer):
    provider, model_id = "openrouter", "anthropic/claude-opus-4.8"
    _DETAIL = (("type", "reasoning.text"), ("format", "anthropic-claude-v1"), ("index", 0))

    def check(self, body):
        super().check(body)
        # github.com/open-webui/open-webui/pull/26404, which also shows the error.
        for message in body["messages"]:
            for detail in message.get("reasoning_details", []):
                if detail.get("signature") != _signature(detail.get("text")):
                    raise RefusedError(upstream_error("Invalid `signature` in `thinking` block"))

    def reasoning(self, thought):
        return {"reasoning_details": [dict(self._DETAIL, text=thought, signature=_signature(thought))]}

    def reasoning_chunks(self, thought):
        # github.com/agno-agi/agno/pull/5802: pieces of text under one index, and last the signature alone.
        for piece in fragments(thought):
            yield chunk(reasoning=piece, reasoning_details=[dict(self._DETAIL, text=piece)])
        yield chunk(reasoning_details=[dict(self._DETAIL, signature=_signature(thought))])


def upstream_error(message):
    raw = json.dumps({"type": "error", "error": {"type": "invalid_request_error", "message": message}})
    return {"message": "Provider returned error", "code": 400, "metadata": {"raw": raw}}


class DeepSeekServer(OpenAIServer):
    provider, model_id = "deepseek", "deepseek-v4-pro"

    def check(self, body):
        super().check(body)
        # api-docs.deepseek.com/guides/thinking_mode, as github.com/mnfst/modelparams.dev/issues/29 quotes it.
        for message in body["messages"]:
            if message.get("tool_calls") and "reasoning_content" not in message:
                raise RefusedError("The `reasoning_content` in the thinking mode must be passed back.")
        # pydantic_ai/providers/deepseek.py
        if body.get("tool_choice", "auto") not in ("auto", "none"):
            raise RefusedError("Thinking mode does not support this tool_choice")


class MistralServer(_ExactChatServer):
    provider, model_id = "mistral", "devstral-medium-2512"

    def call_chunks(self, index, made):
        # mistralai/client/models/functioncall.py: each piece needs a name, so a call comes whole.
        yield chunk(tool_calls=[{"index": index, **self._call(made, made.arguments)}])

    def check(self, body):
        super().check(body)
        # github.com/mistralai/mistral-vibe/issues/1075
        for message in body["messages"]:
            for made in message.get("tool_calls") or []:
                if not re.fullmatch(r"[a-zA-Z0-9]{9}", made["id"]):
                    raise RefusedError(f"Tool call id was {made['id']} but must be a-z, A-Z, 0-9, length 9.")


class CompatibleMistralServer(MistralServer):
    provider = "openai"


class OllamaServer(OpenAIServer):
    provider, model_id = "ollama", "qwen3"


class GeminiServer(ModelServer):
    provider, model_id, key_header = "gemini", "gemini-3-pro-preview", "X-Goog-Api-Key"
    path = f"/v1beta/models/{model_id}:generateContent"
    _SIGNATURE = "c2lnbmVk"

    def __init__(self):
        super().__init__()
        self.on(self.path.replace(":generate", ":streamGenerate"), self._answer)

    @property
    def base_url(self):
        return self.url

    def check(self, body):
        # ai.google.dev/gemini-api/docs/thought-signatures, quoted in github.com/hotovo/aider-desk/issues/513.
        for content in body["contents"]:
            calls = [part for part in content["parts"] if "functionCall" in part]
            if calls and calls[0].get("thoughtSignature") != self._SIGNATURE:
                raise RefusedError("Function call is missing a thought_signature in functionCall parts.")

    def reply(self, request, text, calls, thought):
        parts = [{"text": thought, "thought": True}] * bool(thought) + [{"text": text}] * bool(text)
        for made in calls:
            call = {"name": made.name, "args": json.loads(made.arguments)}
            parts.append({"functionCall": call, "thoughtSignature": self._SIGNATURE})
        whole = {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 11, "candidatesTokenCount": 7, "totalTokenCount": 18},
            "modelVersion": self.model_id,
        }
        return sse([whole]) if "stream" in request.path else whole
