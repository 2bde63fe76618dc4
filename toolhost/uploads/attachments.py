"""Files that users attach to messages. They share the store with uploads, but no URL serves them."""

import logging
import mimetypes
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import blake2b

from sqlalchemy import Select, delete, select

from toolhost.accounts.caller import Caller
from toolhost.context import AttachedFile, Attachment, Context
from toolhost.db.base import is_id
from toolhost.db.conversations import AttachmentRow, ConversationRow, HistorySpanRow, MessageRow
from toolhost.db.database import Database
from toolhost.db.histories import IS_IN_SPAN
from toolhost.errors import NotFoundError, UnavailableError
from toolhost.uploads.files import WAIT_SECONDS, FileStore
from toolhost.uploads.new_file import NewFile
from toolhost.uploads.ownership import may_read
from toolhost.uploads.removals import Removals

logger = logging.getLogger(__name__)

MAX_FILES = 100
"""In one turn, and in `context.attachments`."""
_POLL_SECONDS = 0.05
# Python's own table lacks these, and the system's differs from node to node.
_OFFICE = "application/vnd.openxmlformats-officedocument"
_TYPES = mimetypes.MimeTypes().types_map[True] | {
    ".md": "text/markdown",
    ".webp": "image/webp",
    ".yaml": "application/yaml",
    ".yml": "application/yaml",
    ".docx": f"{_OFFICE}.wordprocessingml.document",
    ".xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    ".pptx": f"{_OFFICE}.presentationml.presentation",
}


def described(file: NewFile, caller: Caller, context: Context) -> Attachment:
    """A file keeps its id when it is sent again, as OpenAI's clients do with each message.

    So a prompt begins as the last one did, and an id that the model has said stays good.
    """
    named = f"{caller.on_behalf_of(context)}\0{file.sha1}\0{file.filename}".encode(errors="replace")
    return Attachment(
        id=10**14 + int.from_bytes(blake2b(named, digest_size=8).digest()) % (9 * 10**14),
        filename=file.filename,
        content_type=_TYPES.get(f".{file.filename.rpartition('.')[2].lower()}", "application/octet-stream"),
        size=len(file.data),
    )


def attachment_row(file: NewFile, caller: Caller, context: Context) -> AttachmentRow:
    return AttachmentRow(
        **dict(described(file, caller, context)),
        sha1=file.sha1,
        user_id=context.user_id,
        username=context.username or None,
        caller=caller.reference,
    )


def unstored(files: Sequence[NewFile], caller: Caller, context: Context) -> list[AttachedFile]:
    """For one run outside a conversation."""
    return [AttachedFile(described(file, caller, context), partial(bytes, file.data)) for file in files]


class Attachments:
    def __init__(self, database: Database, files: FileStore, removals: Removals) -> None:
        self._database = database
        self._files = files
        self._removals = removals

    @contextmanager
    def storing(self, files: Sequence[NewFile]) -> Iterator[None]:
        """Around the transaction that adds their rows. If that fails, or the process dies, they go again."""
        by_sha1 = {file.sha1: file.data for file in files}
        with self._database.write() as session:
            self._removals.note(session, by_sha1)
        try:
            for sha1, data in by_sha1.items():
                self._put(sha1, data)
            yield
        except Exception:
            with suppress(UnavailableError):
                self._removals.carry_out(by_sha1)
            raise
        # A removal of the same bytes may have come between the two writes. None can begin from now on.
        with suppress(UnavailableError):
            for sha1, data in by_sha1.items():
                self._wait_for_removal(sha1)
                self._put(sha1, data)

    def of_conversation(self, conversation_id: str, context: Context) -> list[AttachedFile]:
        """The latest that are not another user's, oldest first."""
        with self._database.read() as session:
            queries = (query.limit(MAX_FILES) for query in _latest_in(conversation_id))
            latest = [row for query in queries for row in session.scalars(query)][:MAX_FILES]
        rows = {row.id: row for row in reversed(latest)}
        return [self._opened(row) for row in rows.values() if may_read(row.user_id, row.username, context)]

    def find(self, file_id: int, caller: Caller, context: Context) -> AttachedFile | None:
        """In any conversation: this user's file, or one that this caller sent for no user."""
        if not is_id(file_id):
            return None
        query = select(AttachmentRow).filter_by(id=file_id).where(AttachmentRow.message_id.is_not(None))
        with self._database.read() as session:
            for row in session.scalars(query):
                has_user = row.user_id is not None or row.username is not None
                if (
                    may_read(row.user_id, row.username, context)
                    if has_user
                    else row.caller == caller.reference
                ):
                    return self._opened(row)
        return None

    def get(self, conversation_id: str, file_id: int) -> AttachedFile:
        """For whoever may read that conversation."""
        with self._database.read() as session:
            for query in _latest_in(conversation_id):
                if row := session.scalar(query.where(AttachmentRow.id == file_id).limit(1)):
                    return self._opened(row)
        raise NotFoundError(f"The conversation has no file {file_id}.")

    def drop_orphans(self) -> None:
        """Removes the files of deleted messages, but for those that another message or an upload holds."""
        orphans = delete(AttachmentRow).filter_by(message_id=None).returning(AttachmentRow.sha1)
        with self._database.write() as session:
            sha1s = set(session.scalars(orphans))
            self._removals.note(session, sha1s)
        try:
            self._removals.carry_out(sha1s)
        except UnavailableError as error:
            logger.warning("A deleted attachment is left in the store. %s", error)

    def _opened(self, row: AttachmentRow) -> AttachedFile:
        return AttachedFile(Attachment.model_validate(row), partial(self._files.get, row.sha1))

    def _put(self, sha1: str, data: bytes) -> None:
        if not self._files.has(sha1):
            self._files.put(data)

    def _wait_for_removal(self, sha1: str) -> None:
        deadline = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < deadline:
            with self._database.write(durable=False) as session:
                if not self._removals.is_under_way(session, sha1):
                    return
            time.sleep(_POLL_SECONDS)


def _latest_in(conversation_id: str) -> list[Select[AttachmentRow]]:
    """Of its own messages, and then of the history that its caller brought along."""
    attached = select(AttachmentRow).join(MessageRow)
    own = attached.join(ConversationRow)
    brought = attached.join(HistorySpanRow, IS_IN_SPAN).join(
        ConversationRow, ConversationRow.id == HistorySpanRow.conversation_id
    )
    return [
        query.where(ConversationRow.public_id == conversation_id).order_by(AttachmentRow.key.desc())
        for query in (own, brought.order_by(HistorySpanRow.id.desc(), MessageRow.position.desc()))
    ]
