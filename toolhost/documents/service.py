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
from toolhost.db.tools import ToolRow
from toolhost.documents import builds, listing
from toolhost.documents.embedders import Embedders, TriedModel
from toolhost.documents.formats import MAX_FILE_BYTES, read_text, scan_warning
from toolhost.documents.markers import sections, without_markers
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

MAX_FILENAME_LENGTH = 255
MAX_METADATA_LENGTH = 2000
MAX_GET_FILE_LENGTH = 500_000
SEARCH_SECONDS = 120
POLL_SECONDS = 0.2
_NOT_IN_A_FILENAME = re.compile(r"[/\x00-\x1f\ud800-\udfff]")


class Index:
    def __init__(
        self, settings: Settings, database: Database, vault: Vault, jobs: Jobs, error_log: ErrorLog
    ) -> None:
        self._database, self._jobs, self._error_log = database, jobs, error_log
        self._embedders = Embedders(settings, database, vault)
        self.handler = Handler(builds.JOB_NAME, self._run_job, concurrency=2)

    def close(self) -> None:
        self._embedders.close()

    def add(self, tool_id: int, filename: str, data: bytes) -> Document:
        """Reads the file now and queues its indexing. It replaces a file of that name once it is ready."""
        text = _checked_text(filename, data)
        with self._database.write() as session:
            if not builds.lock_tool(session, tool_id):
                raise NotFoundError("That tool no longer exists.")
            searchable = select(BuildRow.document_id).where(BuildRow.tool_id == tool_id, builds.IS_SEARCHABLE)
            session.execute(
                delete(DocumentRow).where(builds.named(tool_id, filename), DocumentRow.id.not_in(searchable))
            )
            session.add(DocumentRow(tool_id=tool_id, filename=filename, size=len(data), text=text))
            builds.plan(session, self._jobs, tool_id)
            document = listing.document_named(session, tool_id, filename)
            tool_name = session.get_one(ToolRow, tool_id).tool_name
        if warning := scan_warning(filename, text):
            self._error_log.record("indexing", f"{tool_name}: {filename}", warning)
        return document.model_copy(update={"warning": warning})

    def add_file(self, tool_id: int, path: str | PathLike[str]) -> Document:
        return self.add(tool_id, Path(path).name, read_up_to(path, MAX_FILE_BYTES))

    def wait(
        self, tool_id: int, filename: str, on_progress: Callable[[Document], object] = lambda _: None
    ) -> Document:
        """Returns the document once it is ready or has failed. With no server, this thread indexes it."""
        while (document := self.get(tool_id, filename)).state == "indexing":
            on_progress(document)
            if self._jobs.has_worker():
                time.sleep(POLL_SECONDS)
                continue
            with self._database.read() as session:
                build = listing.newest_build(session, tool_id, filename)
            for _ in self._indexer.work(build.id, build.job_key):
                on_progress(self.get(tool_id, filename))
            self._jobs.withdraw(builds.JOB_NAME, build.job_key)
        return document

    def get(self, tool_id: int, filename: str) -> Document:
        with self._database.read() as session:
            return listing.document_named(session, tool_id, filename)

    def list(self, tool_id: int, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[Document]:
        with self._database.read() as session:
            return listing.page_of_documents(session, tool_id, after, limit)

    def tool_ids(self) -> Sequence[int]:
        """The tools that have documents."""
        with self._database.read() as session:
            return session.scalars(select(BuildRow.tool_id).distinct()).all()

    def delete(self, tool_id: int, filename: str) -> None:
        with self._database.write() as session:
            builds.lock_tool(session, tool_id)
            listing.newest_build(session, tool_id, filename)
            session.execute(delete(DocumentRow).where(builds.named(tool_id, filename)))
        self._database.after_commit(lambda: builds.sweep(self._database, tool_id))

    def search(
        self,
        tool_id: int | None,
        query: str,
        *,
        filenames: Collection[str] = (),
        limit: int = DEFAULT_HITS,
        seconds: float = SEARCH_SECONDS,
    ) -> Sequence[Hit]:
        """Best first. A tool that is not stored has no documents."""
        if tool_id is None or limit < 1 or not query.strip():
            return []
        return self._search.hits(tool_id, storable(query), set(filenames), min(limit, MAX_HITS), seconds)

    def get_file(self, tool_id: int | None, filename: str) -> str | None:
        """The text that searches see or, before any is searchable, the newest."""
        if tool_id is None:
            return None
        texts = select(DocumentRow.text).join(BuildRow).where(builds.named(tool_id, filename))
        with self._database.read() as session:
            stored = session.scalar(texts.order_by(BuildRow.state != "ready", DocumentRow.id.desc()).limit(1))
        if stored is None:
            return None
        text, notice = without_markers(stored), "\n[truncated]"
        return (
            text if len(text) <= MAX_GET_FILE_LENGTH else text[: MAX_GET_FILE_LENGTH - len(notice)] + notice
        )

    def refresh_in(self, session: Session, tool_id: int) -> None:
        """Queues a re-index of the documents that were cut or embedded with other settings than today's."""
        builds.lock_tool(session, tool_id)
        builds.plan(session, self._jobs, tool_id)

    def refresh_all(self) -> None:
        """Also takes up what a crash or a restore left half done, so a server calls it as it starts."""
        # New jobs would wait behind all those that they replace, again at each start.
        has_backlog = any(
            count for (name, _), count in self._jobs.counts().items() if name == builds.JOB_NAME
        )
        for tool_id in self.tool_ids():
            self._requeue(tool_id, builds.IS_UNFINISHED, builds.remind if has_backlog else builds.request)
            builds.sweep(self._database, tool_id)
        builds.forget_unused_models(self._database)

    def retry(self, tool_id: int) -> None:
        """Queues the tool's failed and unfinished documents again. Each goes on from where it stopped."""
        self._requeue(tool_id, builds.IS_LIVE & (BuildRow.state != "ready"), builds.request)

    def embedding_model(self) -> EmbeddingModel:
        return self._embedders.current()

    def set_embedding_model(self, model: EmbeddingModel) -> None:
        """Checks that it works, then queues a re-index of every document."""
        self.use_embedding_model(self.try_embedding_model(model))

    def try_embedding_model(self, model: EmbeddingModel) -> TriedModel:
        return self._embedders.try_out(model)

    def use_embedding_model(self, tried: TriedModel) -> None:
        self._embedders.choose(tried)
        self._database.after_commit(self.refresh_all)

    def _requeue(
        self, tool_id: int, which: ColumnElement[bool], ask: Callable[[Session, Jobs, BuildRow], None]
    ) -> None:
        with self._database.write() as session:
            builds.lock_tool(session, tool_id)
            for build in session.scalars(select(BuildRow).filter_by(tool_id=tool_id).where(which)).all():
                ask(session, self._jobs, build)
            builds.plan(session, self._jobs, tool_id)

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


def _checked_text(filename: str, data: bytes) -> str:
    if not 0 < len(filename) <= MAX_FILENAME_LENGTH or _NOT_IN_A_FILENAME.search(filename):
        raise InvalidError(
            f"A filename has 1 to {MAX_FILENAME_LENGTH} characters, with no slash or control character."
        )
    text = read_text(filename, data)
    if any(len(section.metadata or "") > MAX_METADATA_LENGTH for section in sections(text)):
        raise LimitError(
            f"{filename} has a [[metadata …]] marker of more than {MAX_METADATA_LENGTH:,} characters. "
            "Is its closing ]] missing?"
        )
    if not without_markers(text):
        raise InvalidError(f"{filename} has no text.")
    return text
