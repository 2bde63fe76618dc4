"""Asks one model through Pydantic AI, and asks again where that may help."""

import asyncio
import time
from dataclasses import replace

import httpx2
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.exceptions import ModelFeatureUnsupportedError, ModelHTTPError
from pydantic_ai.messages import (
    ModelResponse,
    ModelResponsePart,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ThinkingPart,
    ThinkingPartDelta,
)
from pydantic_ai.usage import RequestUsage

from toolhost.egress import Egress
from toolhost.egress.retry_after import seconds_to_wait
from toolhost.errors import ModelError
from toolhost.models import failures
from toolhost.models.answer import Draft, Ending
from toolhost.models.clients import build_clients
from toolhost.models.history import opaque_of, tool_calls_of, with_think_tags_read
from toolhost.models.messages import Finish, Prompt, Tokens
from toolhost.models.request import Request
from toolhost.models.spec import ModelSpec
from toolhost.models.transport import Attempt, current_exchange, is_event_stream
from toolhost.text import clip, storable
from toolhost.vault.masking import Masker

ATTEMPTS = 3
MAX_PAUSE_SECONDS = 20
MOST_TOKENS, MOST_DOLLARS = 100_000_000, 10_000
_PASSING_TROUBLE = {429, 500, 502, 503, 504, 529}


class Connection:
    def __init__(self, egress: Egress, model: ModelSpec, key: str | None) -> None:
        self._clients = build_clients(egress, model.served_by, model.model_id, model.url, key)
        self._software = ""
        """As the server named it in its last reply."""
        self._masker = Masker()
        if key:
            self._masker.add(key)

    def ask(self, model: ModelSpec, prompt: Prompt, streaming: bool, draft: Draft) -> Ending:
        """Blocks, so it needs a thread of its own. The words go to `draft` as they come."""
        current_exchange.set(draft.exchange)
        try:
            return asyncio.run(self._ask(Request(self._clients, model, prompt, streaming), draft))
        except Exception as error:
            problem = failures.describe(model, draft.exchange, error)
        # The SDK's error may hold the key, so it must not show in a traceback.
        raise ModelError(clip(storable(self._masker.mask_text(f"The model '{model.name}' {problem}")), 1000))

    async def _ask(self, request: Request, draft: Draft) -> Ending:
        exchange, sent = draft.exchange, 0
        exchange.is_wanted = lambda reply: self._is_wanted(request, reply)
        while True:
            request, exchange.attempt = request.for_software(self._software), Attempt()
            exchange.asks_for_stream = request.streaming
            try:
                return await (_stream if request.streaming else _fetch)(request, draft)
            except Exception as error:
                attempt = exchange.attempt
                if isinstance(error, ModelFeatureUnsupportedError) and attempt.reply is None:
                    if not request.prompt.forced_tool:
                        raise
                    request = request.unforced()
                elif attempt.unwanted and attempt.reply:
                    if request.for_software(self._software) is request:
                        # The server will not stream, and this reply is its whole answer.
                        request, exchange.kept_reply = replace(request, streaming=False), attempt.reply
                elif (changed := _without_what_was_refused(request, attempt)) != request:
                    request = changed
                else:
                    sent += 1
                    pause = None if draft.has_begun else _pause_before_retry(attempt, error, sent)
                    if sent >= ATTEMPTS or pause is None or time.monotonic() + pause >= exchange.deadline:
                        raise
                    if exchange.aborted.wait(pause):
                        raise

    def _is_wanted(self, request: Request, reply: httpx2.Response) -> bool:
        self._software = reply.headers.get("server", "")
        is_fit = request.for_software(self._software) is request
        return is_fit and (is_event_stream(reply) or not request.streaming)


def _without_what_was_refused(request: Request, attempt: Attempt) -> Request:
    is_refused = attempt.reply and attempt.reply.status_code in (400, 422) and not attempt.failure
    return request.after_refusal(failures.complaint_in(attempt)) if is_refused else request


def _pause_before_retry(attempt: Attempt, error: Exception, sent: int) -> float | None:
    """None where asking again is no use."""
    reply = attempt.reply
    if reply is None:
        # The server may have closed a kept connection just as it was taken up again.
        return 0 if attempt.failure and sent == 1 else None
    # A stream has sent its 200 by the time that the server finds itself overloaded.
    status = error.status_code if isinstance(error, ModelHTTPError) and error.in_stream else reply.status_code
    pause = seconds_to_wait(reply.headers, unstated=0.5 * sent)
    return pause if status in _PASSING_TROUBLE and pause <= MAX_PAUSE_SECONDS else None


async def _fetch(request: Request, draft: Draft) -> Ending:
    response = await model_request(
        request.client,
        request.history(),
        model_settings=request.settings(draft.exchange.seconds),
        model_request_parameters=request.parameters,
        instrument=False,
    )
    response = with_think_tags_read(response)
    for part in response.parts:
        if isinstance(part, ThinkingPart):
            _begin(part, draft)
    draft.say(request.cut("".join(part.content for part in response.parts if isinstance(part, TextPart))))
    return _ending(request, response, draft)


async def _stream(request: Request, draft: Draft) -> Ending:
    async with model_request_stream(
        request.client,
        request.history(),
        model_settings=request.settings(draft.exchange.seconds),
        model_request_parameters=request.parameters,
        instrument=False,
    ) as stream:
        async for event in stream:
            draft.heard(_tokens(stream.usage))
            match event:
                case PartStartEvent(part=part):
                    _begin(part, draft)
                case PartDeltaEvent(delta=TextPartDelta(content_delta=text)):
                    draft.say(text)
                case PartDeltaEvent(delta=ThinkingPartDelta(content_delta=str(text))):
                    draft.think(text)
    response = stream.get()
    if not (response.finish_reason or (response.provider_details or {}).get("finish_reason")):
        raise EOFError
    return _ending(request, response, draft)


def _begin(part: ModelResponsePart, draft: Draft) -> None:
    if isinstance(part, TextPart):
        draft.say(part.content)
    elif isinstance(part, ThinkingPart):
        draft.think(part.content, is_new_paragraph=True)


def _ending(request: Request, response: ModelResponse, draft: Draft) -> Ending:
    draft.heard(_tokens(response.usage))
    details = response.provider_details or {}
    if response.finish_reason == "error" and not response.tool_calls:
        raise failures.GaveUpError(details.get("finish_reason", "error"))
    finish: Finish = "stop"
    if details.get("refusal") or details.get("finish_reason") == "refusal":
        finish = "refusal"
        if not response.text:
            draft.say(str(details.get("refusal") or ""))
    elif response.finish_reason in ("length", "content_filter"):
        finish = "length" if response.finish_reason == "length" else "content_filter"
    # A call in an answer that was withheld is not one that the model stands by.
    calls = tool_calls_of(response) if finish in ("stop", "length") else []
    return Ending(finish, calls, opaque_of(response, request.asked))


def _tokens(usage: RequestUsage) -> Tokens:
    cost = None if usage.cost is None else float(usage.cost)
    counts = (usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens)
    # Whatever a server claims, it can neither give a budget back nor overflow a column.
    sent, received, read, written = (min(max(int(count), 0), MOST_TOKENS) for count in counts)
    is_plausible = cost is not None and 0 <= cost <= MOST_DOLLARS
    return Tokens(sent, received, min(read, sent), min(written, sent), cost if is_plausible else None)
