"""Fills a build with fragments. It can stop anywhere, and two processes can work on one build at once."""

import logging
from collections.abc import Iterator, Sequence

from sqlalchemy import ColumnElement, insert, select
from sqlalchemy.orm import Session

from toolhost.db.database import Database
from toolhost.db.documents import BuildRow, DocumentRow, FragmentRow, fragment_id
from toolhost.documents.builds import IS_UNFINISHED, make_searchable, owner_of, sweep
from toolhost.documents.chunks import Chunk, chunks_of
from toolhost.documents.embedders import PATIENT_SECONDS, Embedders
from toolhost.documents.formats import has_headings
from toolhost.documents.vectors import Vectors, packed
from toolhost.documents.words import words_of
from toolhost.errors import ToolhostError, UnavailableError
from toolhost.jobs.error_log import ErrorLog

logger = logging.getLogger(__name__)

BATCH = 32


class Indexer:
    def __init__(self, database: Database, embedders: Embedders, error_log: ErrorLog) -> None:
        self._database, self._embedders, self._error_log = database, embedders, error_log

    def work(self, build_id: int, job_key: str) -> Iterator[None]:
        """Yields after each batch. A failure is recorded on the build, unless the database is away."""
        with self._database.read() as session:
            both = select(BuildRow, DocumentRow.filename, DocumentRow.text).join(DocumentRow)
            found = session.execute(both.where(_is_ours(build_id, job_key))).first()
        if found is None:
            return
        build, filename, text = found
        try:
            chunks = chunks_of(
                text, build.chunk_tokens, build.overlap_tokens, has_headings=has_headings(filename)
            )
            yield from self._fill(build, chunks)
        except UnavailableError:
            raise
        except ToolhostError as error:
            self._fail(build, filename, str(error))
        except Exception as error:
            logger.exception("Indexing %s failed", filename)
            self._fail(build, filename, f"An internal error ({type(error).__name__}); see the log.")
        sweep(self._database, owner_of(build))

    def _fill(self, build: BuildRow, chunks: Sequence[Chunk]) -> Iterator[None]:
        start: int | None = build.indexed
        while start is not None:
            batch = chunks[start : start + BATCH]
            embeddings = self._embedders.embed(
                build.model_id, [chunk.body for chunk in batch], PATIENT_SECONDS
            )
            with self._database.write() as session:
                current = _still_wanted(session, build)
                if current and current.indexed == start:
                    _store(session, current, batch, embeddings)
                    current.total = len(chunks)
                    if current.indexed >= current.total:
                        make_searchable(session, current)
                start = current.indexed if current and current.state == "indexing" else None
            yield

    def _fail(self, build: BuildRow, filename: str, message: str) -> None:
        with self._database.write() as session:
            if not (current := _still_wanted(session, build)):
                return
            current.state, current.error = "failed", message
            name = owner_of(build).name(session)
        self._error_log.record("indexing", f"{name}: {filename}", message)


def _is_ours(build_id: int, job_key: str) -> ColumnElement[bool]:
    return (BuildRow.id == build_id) & (BuildRow.job_key == job_key) & IS_UNFINISHED


def _still_wanted(session: Session, build: BuildRow) -> BuildRow | None:
    owner_of(build).lock(session)
    return session.scalar(select(BuildRow).where(_is_ours(build.id, build.job_key)))


def _store(session: Session, build: BuildRow, batch: Sequence[Chunk], embeddings: Sequence[Vectors]) -> None:
    rows = [
        {
            "id": fragment_id(build.id, position),
            "build_id": build.id,
            "owner_id": owner_of(build).id,
            "vector": packed(embedding),
            "text": chunk.text,
            "marker": chunk.metadata,
            "words": words_of(chunk.text),
        }
        for position, (chunk, embedding) in enumerate(zip(batch, embeddings, strict=True), build.indexed)
    ]
    session.execute(insert(FragmentRow), rows)
    build.indexed += len(rows)
