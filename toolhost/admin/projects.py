"""What only a project's push or pull changes. The rest of a push is made of the other actions."""

from collections.abc import Mapping, Sequence
from typing import Literal

from sqlalchemy import select, update

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import audited
from toolhost.admin.documents import name_of
from toolhost.db.modules import LibraryVersionRow
from toolhost.db.personas import PersonaVersionRow
from toolhost.db.projects import SyncRow
from toolhost.db.tools import ToolVersionRow
from toolhost.documents.owners import Owner
from toolhost.host import Toolhost
from toolhost.tools.run import Run

DIGESTS_KEPT = 20
ORIGINS_KEPT = 20
_VERSIONS = {"tool": ToolVersionRow, "library": LibraryVersionRow, "persona": PersonaVersionRow}


def note_sync(
    host: Toolhost,
    caller: Caller,
    action: Literal["push", "pull"],
    digests: Mapping[str, str | None],
    note: str,
    origins: Sequence[str] = (),
) -> None:
    """From now on, an item that differs from its digest counts as edited on the site."""
    with audited(host, caller) as audit, host.services.database.write() as session:
        rows = {row.key: row for row in session.scalars(select(SyncRow))}
        for key, digest in digests.items():
            if (row := rows.get(key)) is None:
                session.add(SyncRow(key=key, digest=digest, pushed_from=[*origins], earlier=[]))
            elif row.digest != digest:
                row.earlier = [*filter(None, [row.digest]), *row.earlier][:DIGESTS_KEPT]
                row.digest, row.pushed_from = digest, [*origins]
            else:
                row.pushed_from = [*dict.fromkeys([*origins, *row.pushed_from])][:ORIGINS_KEPT]
        session.flush()
        audit.event(f"project.{action}", "project", note)


def note_commit(host: Toolhost, kind: str, record_id: int, version: int, git_commit: str | None) -> None:
    """In the transaction that saved the version."""
    with host.services.database.write() as session:
        saved = update(_VERSIONS[kind]).filter_by(**{f"{kind}_id": record_id, "number": version})
        session.execute(saved.values(git_commit=git_commit))


def save_test(
    host: Toolhost, caller: Caller, tool_id: int, name: str, run: Run, replaced_id: int | None
) -> None:
    with audited(host, caller) as audit:
        if replaced_id is not None:
            host.tests.delete(tool_id, replaced_id)
        host.tests.keep(tool_id, run, author=caller.actor, name=name)
        action = "test.create" if replaced_id is None else "test.save"
        audit.event(action, f"{name_of(host, tool_id)}: {name}", "From a project.")


def save_document(host: Toolhost, caller: Caller, owner: Owner, filename: str, text: str) -> None:
    index, size = host.services.index, len(text.encode())
    with audited(host, caller) as audit:
        index.add_text(owner, filename, text, size)
        audit.change("document.add", f"{name_of(host, owner)}: {filename}", {}, {"bytes": size})
