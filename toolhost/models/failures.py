"""Says why a request failed, in the server's own words where it gave any."""

from contextlib import suppress

from pydantic_ai.exceptions import ModelRequestRejectedError, UserError

from toolhost.models.messages import parse_json
from toolhost.models.spec import ModelSpec
from toolhost.models.transport import Attempt, Exchange, is_event_stream


class GaveUpError(Exception):
    """The server ended an answer with a finish reason that means failure."""


def describe(model: ModelSpec, exchange: Exchange, error: Exception) -> str:
    """The end of a sentence that begins with the model's name."""
    attempt, reply = exchange.attempt, exchange.attempt.reply
    if isinstance(attempt.failure, TimeoutError):
        return f"did not answer in time (at most {exchange.seconds:.0f} s)."
    if attempt.failure:
        return f"cannot be reached at {model.url}: {attempt.failure}"
    if reply is None:
        is_explained = isinstance(error, UserError | ModelRequestRejectedError)
        return f"cannot be sent this request: {error if is_explained else repr(error)}"
    if not reply.is_success:
        complaint = complaint_in(attempt)
        hint = " Choose the provider openai-responses for this model." if "/v1/responses" in complaint else ""
        return f"answered with HTTP {reply.status_code}: {complaint}{hint}"
    if complaint := _error_in_a_success(attempt, error):
        return f"answered with an error: {complaint}"
    if isinstance(error, GaveUpError):
        return f"could not finish its answer: {error}"
    if isinstance(error, EOFError) or "ended without a" in str(error):
        return "broke off before its answer was complete."
    if not exchange.asks_for_stream and "text/event-stream" in reply.headers.get("content-type", ""):
        return "sent a stream of events, though it was asked for a whole answer."
    return f"sent a reply that is not in {model.provider}'s format. Check its base URL, {model.url}."


def complaint_in(attempt: Attempt) -> str:
    return _words(attempt.reply.text) or attempt.reply.reason_phrase if attempt.reply else ""


def _error_in_a_success(attempt: Attempt, error: BaseException) -> str:
    if attempt.reply and not is_event_stream(attempt.reply):
        body = _parsed(attempt.reply.text)
        return _words(body) if isinstance(body, dict) and body.get("error") else ""
    # The SDK's error is the fullest, and Pydantic AI's wraps it.
    for raised in (error.__cause__, error):
        body = getattr(raised, "body", None) or getattr(raised, "details", None)
        if isinstance(body, dict) and (body.get("error") or body.get("message")):
            return _words(body)
    return str(error) if getattr(error, "in_stream", False) else ""


def _words(body: object) -> str:
    detail = _parsed(body)
    if isinstance(detail, list) and len(detail) == 1:
        detail = detail[0]
    if isinstance(detail, dict):
        detail = detail.get("error") or detail
    if not isinstance(detail, dict):
        return str(detail or "")
    # OpenRouter says "Provider returned error", and puts that provider's words here.
    metadata = detail.get("metadata")
    raw = metadata.get("raw") if isinstance(metadata, dict) else None
    return f"{detail.get('message') or detail}{f': {_words(raw)}' if raw else ''}"


def _parsed(body: object) -> object:
    with suppress(ValueError):
        return parse_json(body) if isinstance(body, str) else body
    return body
