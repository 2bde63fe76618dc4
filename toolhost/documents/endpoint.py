"""An embedding model behind an OpenAI-compatible endpoint."""

import json
import time
from collections.abc import Sequence

import numpy as np

from toolhost.documents.values import EmbeddingModel
from toolhost.documents.vectors import Embedding, unit_length
from toolhost.egress import Egress, Request, Response
from toolhost.egress.messages import Url
from toolhost.egress.retry_after import seconds_to_wait
from toolhost.errors import HttpError, LimitError, ModelError
from toolhost.limits import MB
from toolhost.settings import Settings
from toolhost.text import clip
from toolhost.vault.masking import Masker

ATTEMPTS = 5
REQUEST_SECONDS = 120
MAX_REPLY_BYTES = 32 * MB


class Endpoint:
    def __init__(self, settings: Settings, model: EmbeddingModel, key: str | None) -> None:
        self._name, self._url = model.name, Url.parse(f"{model.base_url}/embeddings")
        self._egress, self._masker = Egress(settings), Masker()
        self._headers = {"Content-Type": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"
            self._masker.add(key)

    def embed(self, texts: Sequence[str], seconds: float) -> list[Embedding]:
        body = json.dumps({"model": self._name, "input": list(texts), "encoding_format": "float"}).encode()
        response = self._post(Request("POST", self._url, self._headers, body), time.monotonic() + seconds)
        if response.status != 200:
            complaint = self._masker.mask_text(response.body.decode(errors="replace"))
            raise self._failure(f"HTTP {response.status}: {clip(' '.join(complaint.split()), 300)}")
        try:
            return _embeddings(response.body, len(texts))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._failure(f"The reply of {self._url} is not in OpenAI's format.") from None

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


def _embeddings(reply: bytes, count: int) -> list[Embedding]:
    # Some servers leave out an index of 0.
    items = sorted(json.loads(reply)["data"], key=lambda item: item.get("index") or 0)
    vectors = np.array([item["embedding"] for item in items], np.float32)
    if vectors.ndim != 2 or len(vectors) != count or not vectors.size or not np.isfinite(vectors).all():
        raise ValueError("not one vector for each text")
    return [Embedding(vector) for vector in unit_length(vectors)]
