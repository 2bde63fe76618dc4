"""An embedding model behind an OpenAI-compatible endpoint."""

import json
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from toolhost.db.database import Database
from toolhost.documents.values import EmbeddingModel
from toolhost.documents.vectors import Vectors, unit_length
from toolhost.egress import Egress, Request, Response
from toolhost.egress.messages import Url
from toolhost.egress.retry_after import seconds_to_wait
from toolhost.errors import HttpError, LimitError, ModelError
from toolhost.limits import MB
from toolhost.models.messages import Spent, Tokens
from toolhost.models.spec import ModelSpec
from toolhost.models.tokens import most_tokens
from toolhost.models.usage.ledger import Ledger
from toolhost.models.usage.meter import Meter
from toolhost.models.usage.payer import current_payer
from toolhost.settings import Settings
from toolhost.text import clip
from toolhost.vault.masking import Masker

ATTEMPTS = 5
REQUEST_SECONDS = 120
MAX_REPLY_BYTES = 32 * MB


class Endpoint:
    def __init__(
        self, settings: Settings, database: Database, model: EmbeddingModel, key: str | None
    ) -> None:
        self._ledger = Ledger(database)
        self._priced_as = ModelSpec(
            name=model.name[:100], provider="openai", model_id=model.name[:200], base_url=model.base_url
        )
        self._name, self._url = model.name, Url.parse(f"{model.base_url}/embeddings")
        self._egress, self._masker = Egress(settings), Masker()
        self._headers = {"Content-Type": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"
            self._masker.add(key)

    def embed(self, texts: Sequence[str], seconds: float) -> list[Vectors]:
        """Indexing has no payer. It is counted, but no budget stops it halfway through a document."""
        payer, estimate = current_payer.get(), sum(most_tokens(text) // 4 + 1 for text in texts)
        entry = self._ledger.enter(self._priced_as, payer or Meter(), estimate, may_refuse=payer is not None)
        spent = Spent(Tokens(), None)
        try:
            embeddings, reported = self._ask(texts, seconds)
            spent = Spent(Tokens(input=reported or estimate), "stop", is_estimated=not reported)
            return embeddings
        finally:
            self._ledger.settle(entry, spent)

    def _ask(self, texts: Sequence[str], seconds: float) -> tuple[list[Vectors], int | None]:
        body = json.dumps({"model": self._name, "input": list(texts), "encoding_format": "float"}).encode()
        response = self._post(Request("POST", self._url, self._headers, body), time.monotonic() + seconds)
        if response.status != 200:
            complaint = self._masker.mask_text(response.body.decode(errors="replace"))
            raise self._failure(f"HTTP {response.status}: {clip(' '.join(complaint.split()), 300)}")
        try:
            reply = json.loads(response.body)
            return _embeddings(reply, len(texts)), _reported_tokens(reply, len(body))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._failure(f"The reply of {self._url} is not in OpenAI's format.") from None

    def is_at_hand(self) -> bool:
        return True

    def close(self) -> None:
        self._egress.close()

    def _post(self, request: Request, deadline: float) -> Response:
        attempt = 1
        while True:
            response = self._send(request, min(deadline - time.monotonic(), REQUEST_SECONDS))
            pause = seconds_to_wait(response.headers, unstated=2**attempt / 4)
            may_pass = response.status == 429 or response.status >= 500
            if not may_pass or attempt == ATTEMPTS or time.monotonic() + pause >= deadline:
                return response
            time.sleep(pause)
            attempt += 1

    def _send(self, request: Request, seconds: float) -> Response:
        try:
            return self._egress.send_trusted(request, seconds, MAX_REPLY_BYTES)
        except HttpError as error:
            raise self._failure(str(error)) from None
        except LimitError:
            raise self._failure(f"Its reply is larger than {MAX_REPLY_BYTES // MB} MB.") from None

    def _failure(self, reason: str) -> ModelError:
        return ModelError(f"The embedding model {self._name} failed. {reason}")


def _reported_tokens(reply: dict[str, Any], bytes_sent: int) -> int | None:
    """A token is at least one byte, so a larger count is not believed."""
    match reply:
        case {"usage": {"prompt_tokens": int(tokens)}} if 0 < tokens <= bytes_sent:
            return tokens
    return None


def _embeddings(reply: dict[str, Any], count: int) -> list[Vectors]:
    # Some servers leave out an index of 0.
    items = sorted(reply["data"], key=lambda item: item.get("index") or 0)
    vectors = np.array([item["embedding"] for item in items], np.float32)
    if vectors.ndim != 2 or len(vectors) != count or not vectors.size or not np.isfinite(vectors).all():
        raise ValueError("not one vector for each text")
    return list(unit_length(vectors))
