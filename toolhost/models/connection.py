"""Requests to one model server, through its provider's SDK."""

import json
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from typing import Any

import httpx2

from toolhost.egress.retry_after import seconds_to_wait
from toolhost.errors import ModelError
from toolhost.models.dialect import Draft, dialect_of
from toolhost.models.messages import (
    Completion,
    Json,
    Message,
    ModelEvent,
    Prompt,
    RequestSent,
    TextDelta,
)
from toolhost.models.spec import ModelSpec, Provider
from toolhost.models.transport import BoundedTransport
from toolhost.settings import Settings
from toolhost.text import clip, storable
from toolhost.vault.masking import Masker

ATTEMPTS = 3
MAX_PAUSE_SECONDS = 20
_PASSING_TROUBLE = {429, 500, 502, 503, 504, 529}
_SENT_HEADERS = {"host", "accept", "content-length", "content-type", "user-agent", "anthropic-version"}


class Connection:
    def __init__(self, settings: Settings, provider: Provider, url: str, key: str | None) -> None:
        self._dialect = dialect_of(provider)
        self._sdk = import_module(provider)
        self._credentials = self._dialect.credentials(key) if key else {}
        self._software = ""
        self._masker = Masker()
        if key:
            self._masker.add(key)
        self._http = httpx2.Client(
            transport=BoundedTransport(settings),
            trust_env=False,
            event_hooks={"request": [self._set_headers]},
        )
        self._client = self._dialect.connect(url, key or "none", self._http)

    def close(self) -> None:
        self._http.close()

    def _set_headers(self, request: httpx2.Request) -> None:
        """The SDKs add keys and headers from the environment, which are not this server's to see."""
        for name in set(request.headers) - _SENT_HEADERS:
            del request.headers[name]
        request.headers.update(self._credentials)

    def ask(
        self, model: ModelSpec, prompt: Prompt, *, streaming: bool, seconds: float
    ) -> Iterator[ModelEvent]:
        deadline, draft, said = time.monotonic() + seconds, Draft(), []
        body = self._dialect.request_body(model, prompt, streaming=streaming)
        with self._translated_errors(model, seconds):
            stream = yield from self._send(body, deadline)
            with closing(stream):
                for piece in filter(None, self._read(stream, draft, streaming)):
                    said.append(storable(piece))
                    yield TextDelta(said[-1])
            if not draft.finished:
                raise ModelError(f"The model '{model.name}' broke off before its answer was complete.")
            calls, text = draft.tool_calls(), "".join(said)
            message = Message(
                role="assistant", content=text, tool_calls=calls, model=model.name, opaque=draft.opaque
            )
        yield Completion(message, draft.usage, draft.truncated)

    def _send(self, body: Json, deadline: float) -> Generator[RequestSent, None, Any]:
        """Retries here, as the SDKs' own retries know no deadline."""
        attempt = 0
        while True:
            attempt += 1
            body = self._dialect.fitted(body, self._software)
            text = storable(json.dumps(body, ensure_ascii=False))
            yield RequestSent(text)
            try:
                stream = self._post(text, _seconds_until(deadline))
            except self._sdk.APIConnectionError:
                # The server may have closed a kept connection just as it was taken up again.
                if attempt > 1:
                    raise
                continue
            except self._sdk.APIStatusError as error:
                is_refusal = error.status_code in (400, 422)
                amended = self._dialect.amended(body, _complaint(error)) if is_refusal else body
                pause = _pause_after(error.response, attempt) if amended == body else 0
                if attempt >= ATTEMPTS or pause is None or time.monotonic() + pause >= deadline:
                    raise
                body = amended
                time.sleep(pause)
                continue
            self._software = stream.response.headers.get("server", "")
            if self._dialect.fitted(body, self._software) is body:
                return stream
            stream.close()

    def _post(self, text: str, seconds: float) -> Any:
        return self._client.post(
            self._dialect.PATH,
            content=text.encode(),
            cast_to=object,
            options={"timeout": seconds},
            stream=True,
            stream_cls=self._sdk.Stream[object],
        )

    def _read(self, stream: Any, draft: Draft, streaming: bool) -> Iterator[str]:
        response = stream.response
        if streaming and "application/json" not in response.headers.get("content-type", ""):
            return self._dialect.read_stream(stream, draft)
        reply = json.loads(response.read())
        if reply.get("error"):
            raise self._sdk.APIError("", response.request, body=reply)
        return self._dialect.read_whole(reply, draft)

    @contextmanager
    def _translated_errors(self, model: ModelSpec, seconds: float) -> Iterator[None]:
        try:
            yield
            return
        except (self._sdk.APITimeoutError, httpx2.TimeoutException, TimeoutError):
            problem = f"did not answer in time (at most {seconds:.0f} s)."
        except (self._sdk.APIConnectionError, httpx2.HTTPError) as error:
            problem = f"cannot be reached at {model.url}: {error.__cause__ or error}"
        except self._sdk.APIError as error:
            status = getattr(error, "status_code", 200)
            problem = (
                f"answered with {'an error' if status == 200 else f'HTTP {status}'}: {_complaint(error)}"
            )
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            problem = (
                f"sent a reply that is not in {model.provider}'s format. Check its base URL, {model.url}."
            )
        # The SDK's error may hold the key, so it must not show in a traceback.
        message = self._masker.mask_text(f"The model '{model.name}' {problem}")
        raise ModelError(clip(storable(message), 1000)) from None


def _seconds_until(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left


def _pause_after(response: httpx2.Response, attempt: int) -> float | None:
    """None where asking again is no use."""
    pause = seconds_to_wait(response.headers, unstated=0.5 * attempt)
    return pause if response.status_code in _PASSING_TROUBLE and pause <= MAX_PAUSE_SECONDS else None


def _complaint(error: Any) -> str:
    detail = error.body
    for name in ("error", "message"):
        if isinstance(detail, dict) and detail.get(name):
            detail = detail[name]
    return str(detail or error.message)
