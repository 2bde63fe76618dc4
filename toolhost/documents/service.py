from __future__ import annotations

import re
import time
from collections.abc import Callable, Collection, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from toolhost.db.database import Database
from toolhost.db.documents import BuildRow, DocumentRow
from toolhost.db.paging import PAGE_SIZE, Page
from toolhost.documents import builds, listing
from toolhost.documents.embedders import Embedders, TriedModel
from toolhost.documents.formats import MAX_FILE_BYTES, read_text, scan_warning
from toolhost.documents.markers import sections, without_markers
from toolhost.documents.owners import Owner
from toolhost.documents.values import DEFAULT_HITS, MAX_HITS, Document, EmbeddingModel, Hit
from toolhost.errors import InvalidError, LimitError, NotFoundError
from toolhost.jobs import Handler, Job, Jobs
from toolhost.jobs.error_log import ErrorLog
from toolhost.lazy import built_once
from toolhost.settings import Settings
from toolhost.text import storable
from toolhost.validation import read_up_to
from toolhost.vault.vault import Vault

if TYPE_CHECKING:
    from toolhost.documents.indexer import Indexer
    from toolhost.documents.search import Search
    from toolhost.documents.tool_vectors import ToolVectors

MAX_FILENAME_LENGTH = 255
MAX_METADATA_LENGTH = 2000
MAX_GET_FILE_LENGTH = 500_000
SEARCH_SECONDS = 120
SHORTEST_POLL_SECONDS, LONGEST_POLL_SECONDS = 0.005, 0.2
_NOT_IN_A_FILENAME = re.compile(r"[/\x00-\x1f\ud800-\udfff]")


class Index:
    """Where a method takes an owner, a bare id is a tool's."""

    def __init__(
        self, settings: Settings, database: Database, vault: Vault, jobs: Jobs, error_log: ErrorLog
    ) -> None:
        self._database, self._jobs, self._error_log = database, jobs, error_log
        self._embedders = Embedders(settings, database, vault)
        self.handler = Handler(builds.JOB_NAME, self._run_job, concurrency=2)

    def close(self) -> None:
        if "tool_vectors" in vars(self):
            self.tool_vectors.close()
        self._embedders.close()

    @built_once
    def tool_vectors(self) -> ToolVectors:
        from toolhost.documents.tool_vectors import ToolVectors

        return ToolVectors(self._database, self._embedders, self._jobs, self._error_log)

    def add(self, owner: Owner | int, filename: str, data: bytes) -> Document:
        """Reads the file now and queues its indexing. It replaces a file of that name once it is ready."""
        _check_filename(filename)
        return self.add_text(owner, filename, read_text(filename, data), len(data))

    def add_text(self, owner: Owner | int, filename: str, text: str, size: int) -> Document:
        """As `add`, for a file of `size` bytes that has been read."""
        owner = Owner.of(owner)
        _check_filename(filename)
        _check_text(filename, text)
        with self._database.write() as session:
            if not owner.lock(session):
                raise NotFoundError(f"That {owner.kind} no longer exists.")
            searchable = select(BuildRow.document_id).where(owner.has(BuildRow), builds.IS_SEARCHABLE)
            session.execute(
                delete(DocumentRow).where(builds.named(owner, filename), DocumentRow.id.not_in(searchable))
            )
            session.add(DocumentRow(**owner.columns, filename=filename, size=size, text=text))
            builds.plan(session, self._jobs, owner)
            document = listing.document_named(session, owner, filename)
            name = owner.name(session)
        if warning := scan_warning(filename, text):
            self._error_log.record("indexing", f"{name}: {filename}", warning)
        return document.model_copy(update={"warning": warning})

    def add_file(self, owner: Owner | int, path: str | PathLike[str]) -> Document:
        return self.add(owner, Path(path).name, read_up_to(path, MAX_FILE_BYTES))

    def wait(
        self, owner: Owner | int, filename: str, on_progress: Callable[[Document], object] = lambda _: None
    ) -> Document:
        """Returns the document once it is ready or has failed. With no server, this thread indexes it."""
        started = time.monotonic()
        while (document := self.get(owner, filename)).state == "indexing":
            on_progress(document)
            if self._jobs.has_worker():
                time.sleep(
                    min(SHORTEST_POLL_SECONDS + (time.monotonic() - started) / 20, LONGEST_POLL_SECONDS)
                )
                continue
            with self._database.read() as session:
                build = listing.newest_build(session, Owner.of(owner), filename)
            for _ in self._indexer.work(build.id, build.job_key):
                on_progress(self.get(owner, filename))
            self._jobs.withdraw(builds.JOB_NAME, build.job_key)
        return document

    def get(self, owner: Owner | int, filename: str) -> Document:
        with self._database.read() as session:
            return listing.document_named(session, Owner.of(owner), filename)

    def list(self, owner: Owner | int, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[Document]:
        with self._database.read() as session:
            return listing.page_of_documents(session, Owner.of(owner), after, limit)

    def owners(self) -> Sequence[Owner]:
        """The tools and personas that have documents."""
        with self._database.read() as session:
            ids = session.execute(select(BuildRow.tool_id, BuildRow.persona_id).distinct())
            return [Owner.of_ids(*pair) for pair in ids]

    def delete(self, owner: Owner | int, filename: str) -> None:
        owner = Owner.of(owner)
        with self._database.write() as session:
            owner.lock(session)
            listing.newest_build(session, owner, filename)
            session.execute(delete(DocumentRow).where(builds.named(owner, filename)))
        self._database.after_commit(lambda: builds.sweep(self._database, owner))

    def search(
        self,
        owner: Owner | int | None,
        query: str,
        *,
        filenames: Collection[str] = (),
        limit: int = DEFAULT_HITS,
        seconds: float = SEARCH_SECONDS,
    ) -> Sequence[Hit]:
        """Best first. A tool that is not stored has no documents."""
        if owner is None or limit < 1 or not query.strip():
            return []
        return self._search.hits(
            Owner.of(owner), storable(query), set(filenames), min(limit, MAX_HITS), seconds
        )

    def get_file(self, owner: Owner | int | None, filename: str) -> str | None:
        """The text that searches see or, before any is searchable, the newest."""
        if owner is None:
            return None
        texts = select(DocumentRow.text).join(BuildRow).where(builds.named(Owner.of(owner), filename))
        with self._database.read() as session:
            stored = session.scalar(texts.order_by(BuildRow.state != "ready", DocumentRow.id.desc()).limit(1))
        if stored is None:
            return None
        text, notice = without_markers(stored), "\n[truncated]"
        return (
            text if len(text) <= MAX_GET_FILE_LENGTH else text[: MAX_GET_FILE_LENGTH - len(notice)] + notice
        )

    def refresh_in(self, session: Session, owner: Owner | int) -> None:
        """Queues a re-index of the documents that were cut or embedded with other settings than today's."""
        owner = Owner.of(owner)
        owner.lock(session)
        builds.plan(session, self._jobs, owner)

    def refresh_all(self) -> None:
        """Also takes up what a crash or a restore left half done, so a server calls it as it starts."""
        # New jobs would wait behind all those that they replace, again at each start.
        has_backlog = any(
            count for (name, _), count in self._jobs.counts().items() if name == builds.JOB_NAME
        )
        for owner in self.owners():
            self._requeue(owner, builds.IS_UNFINISHED, builds.remind if has_backlog else builds.request)
            builds.sweep(self._database, owner)
        builds.forget_unused_models(self._database)

    def retry(self, owner: Owner | int) -> None:
        """Queues the failed and unfinished documents again. Each goes on from where it stopped."""
        self._requeue(Owner.of(owner), builds.IS_LIVE & (BuildRow.state != "ready"), builds.request)

    def embedding_model(self) -> EmbeddingModel:
        return self._embedders.current()

    def try_embedding_model(self, model: EmbeddingModel) -> TriedModel:
        return self._embedders.try_out(model)

    def use_embedding_model(self, tried: TriedModel) -> None:
        """Queues a re-index of every document."""
        self._embedders.choose(tried)
        self._database.after_commit(self.refresh_all)

    def _requeue(
        self, owner: Owner, which: ColumnElement[bool], ask: Callable[[Session, Jobs, BuildRow], None]
    ) -> None:
        with self._database.write() as session:
            owner.lock(session)
            for build in session.scalars(select(BuildRow).where(owner.has(BuildRow), which)).all():
                ask(session, self._jobs, build)
            builds.plan(session, self._jobs, owner)

    def _run_job(self, job: Job) -> None:
        def index() -> None:
            for _ in self._indexer.work(*job.arguments):
                job.stop_if_asked()

        job.step("index", index)

    @built_once
    def _indexer(self) -> Indexer:
        from toolhost.documents.indexer import Indexer

        return Indexer(self._database, self._embedders, self._error_log)

    @built_once
    def _search(self) -> Search:
        from toolhost.documents.search import Search

        return Search(self._database, self._embedders)


def _check_filename(filename: str) -> None:
    if not 0 < len(filename) <= MAX_FILENAME_LENGTH or _NOT_IN_A_FILENAME.search(filename):
        raise InvalidError(
            f"A filename has 1 to {MAX_FILENAME_LENGTH} characters, with no slash or control character."
        )


def _check_text(filename: str, text: str) -> None:
    if any(len(section.metadata or "") > MAX_METADATA_LENGTH for section in sections(text)):
        raise LimitError(
            f"{filename} has a [[metadata …]] marker of more than {MAX_METADATA_LENGTH:,} characters. "
            "Is its closing ]] missing?"
        )
    if not without_markers(text):
        raise InvalidError(f"{filename} has no text.")
