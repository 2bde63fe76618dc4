"""The embeddings of the texts that describe tools. Each is made once, in the background, and stored."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from threading import Event, Lock, Thread
from typing import NamedTuple

import numpy as np
from sqlalchemy import delete, insert, select

from toolhost.db.database import Database
from toolhost.db.documents import ToolVectorRow
from toolhost.documents.embedders import PATIENT_SECONDS, Embedders
from toolhost.documents.vectors import Vectors, packed, unpacked
from toolhost.errors import BudgetError, ModelError, ToolhostError, UnavailableError
from toolhost.jobs import Jobs
from toolhost.jobs.error_log import ErrorLog

BATCH = 32
# Within any endpoint's window. What a tool does is said first.
MAX_TEXT_LENGTH = 2000
WAIT_SECONDS = 2
"""The most that a search spends on the model."""
PAUSE_SECONDS = 60
"""After a failure, so that a model which is down does not hold up each search."""


class _Known(NamedTuple):
    model_id: int
    texts: Sequence[str]
    positions: list[int]
    """Of the texts that have a vector."""
    vectors: Vectors


class ToolVectors:
    def __init__(self, database: Database, embedders: Embedders, jobs: Jobs, error_log: ErrorLog) -> None:
        self._database, self._embedders, self._jobs, self._error_log = database, embedders, jobs, error_log
        self._lock, self._closed = Lock(), Event()
        self._known: _Known | None = None
        self._filling: Thread | None = None
        # By model, so that the admin's choice of another is tried at once.
        self._no_filling_until: dict[int, float] = {}
        self._no_queries_until: dict[int, float] = {}

    def similarities(self, texts: Sequence[str], query: str) -> dict[int, float]:
        """By position among the texts of all tools. Those not yet embedded are left out."""
        model_id, deadline = self._embedders.current_id(), time.monotonic() + WAIT_SECONDS
        if time.monotonic() < self._no_queries_until.get(model_id, 0):
            return {}
        try:
            is_at_hand = self._embedders.is_at_hand(model_id)
            missing = len(texts) - len(self._load(model_id, texts).positions)
            # Only a server downloads the model: a command could not end before the download did.
            if (missing or not is_at_hand) and (is_at_hand or self._jobs.has_worker()):
                filling = self._start_filling(model_id, texts)
                if filling and is_at_hand and missing <= BATCH:
                    filling.join(WAIT_SECONDS / 2)
            known = self._load(model_id, texts)
            if not (is_at_hand and known.positions):
                return {}
            [vector] = self._embedders.embed(model_id, [query[:MAX_TEXT_LENGTH]], deadline - time.monotonic())
        except BudgetError:
            return {}
        except ModelError as error:
            self._pause(self._no_queries_until, model_id, error)
            return {}
        return dict(zip(known.positions, (known.vectors @ vector).tolist(), strict=True))

    def fill(self, texts: Sequence[str]) -> None:
        """Embeds those that lack a vector, and forgets the vectors of all other texts."""
        model_id = self._embedders.current_id()
        by_digest = {_digest(text): text[:MAX_TEXT_LENGTH] for text in texts}
        if not self._embedders.is_at_hand(model_id):
            # Even if none is lacking, as another node may have made them: a query needs the model too.
            self._embedders.embed(model_id, ["toolhost"], PATIENT_SECONDS)
        while not self._closed.is_set():
            # Asked anew each time, as other nodes may be at it as well.
            with self._database.read() as session:
                stored = set(session.scalars(select(ToolVectorRow.digest).filter_by(model_id=model_id)))
            batch = [digest for digest in by_digest if digest not in stored][:BATCH]
            if not batch:
                self._forget(list(stored - by_digest.keys()))
                break
            vectors = self._embedders.embed(model_id, [by_digest[one] for one in batch], PATIENT_SECONDS)
            self._store(model_id, dict(zip(batch, vectors, strict=True)))
        with self._lock:
            self._known = None

    def close(self) -> None:
        self._closed.set()
        if self._filling:
            self._filling.join(WAIT_SECONDS)

    def _load(self, model_id: int, texts: Sequence[str]) -> _Known:
        with self._lock:
            if self._known and self._known.model_id == model_id and self._known.texts is texts:
                return self._known
            with self._database.connect() as connection:
                rows = select(ToolVectorRow.digest, ToolVectorRow.vector).filter_by(model_id=model_id)
                stored = dict(connection.execute(rows).all())
            found = {
                position: one for position, text in enumerate(texts) if (one := stored.get(_digest(text)))
            }
            vectors = np.array([unpacked([one], len(one) // 2)[0] for one in found.values()], np.float32)
            self._known = _Known(model_id, texts, list(found), vectors)
            return self._known

    def _start_filling(self, model_id: int, texts: Sequence[str]) -> Thread | None:
        def fill() -> None:
            try:
                self.fill(texts)
            except ToolhostError as error:
                self._pause(self._no_filling_until, model_id, error)

        with self._lock:
            is_paused = time.monotonic() < self._no_filling_until.get(model_id, 0)
            if is_paused or (self._filling and self._filling.is_alive()):
                return None
            self._filling = Thread(target=fill, name="tool-vectors", daemon=True)
            self._filling.start()
            return self._filling

    def _pause(self, until: dict[int, float], model_id: int, error: ToolhostError) -> None:
        # Logged once: a site with no network would otherwise get an entry each minute.
        is_news, until[model_id] = model_id not in until, time.monotonic() + PAUSE_SECONDS
        if is_news and not self._closed.is_set():
            with suppress(UnavailableError):
                self._error_log.record("indexing", "search_tools", f"Tools are found by their words. {error}")

    def _store(self, model_id: int, vectors: Mapping[str, Vectors]) -> None:
        with self._database.write() as session:
            self._database.take_turns(session, "tool vectors")
            session.execute(
                delete(ToolVectorRow).where(ToolVectorRow.digest.in_(vectors)).filter_by(model_id=model_id)
            )
            rows = [{"digest": digest, "vector": packed(vector)} for digest, vector in vectors.items()]
            session.execute(insert(ToolVectorRow).values(model_id=model_id), rows)
        with self._lock:
            self._known = None

    def _forget(self, digests: Sequence[str]) -> None:
        for start in range(0, len(digests), 1000):
            with self._database.write() as session:
                self._database.take_turns(session, "tool vectors")
                some = digests[start : start + 1000]
                session.execute(delete(ToolVectorRow).where(ToolVectorRow.digest.in_(some)))


def _digest(text: str) -> str:
    return hashlib.sha256(text[:MAX_TEXT_LENGTH].encode()).hexdigest()
