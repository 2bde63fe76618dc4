"""Brings over the connected site's tools and agents, with their documents."""

from collections.abc import Collection, Mapping, Sequence

from toolhost.accounts.caller import Caller
from toolhost.admin import documents, imports
from toolhost.context import Context
from toolhost.documents.formats import MAX_FILE_BYTES
from toolhost.documents.owners import Owner
from toolhost.errors import ForumError, InvalidError, LimitError
from toolhost.forum.forums import DEFAULT_SECONDS
from toolhost.forum.values import SYSTEM
from toolhost.host import Toolhost
from toolhost.personas.from_forum import files_of
from toolhost.tools.import_export.report import Imported, ImportReport, Todo


def import_from_forum(
    host: Toolhost,
    caller: Caller,
    *,
    force: bool = False,
    grants: Sequence[str] = (),
    preview: bool = False,
    allow_failures: bool = False,
    skip: Collection[str] = (),
) -> ImportReport:
    """All of the tools and agents, or none. A document that fails is left to do, and stops nothing."""
    site = files_of(host.services.forums.discourse_ai(), skip)
    report = imports.import_exports(
        host, caller, site.files, force=force, grants=grants, preview=preview, allow_failures=allow_failures
    )
    for item in report.items:
        if missing := next((todo for todo in item.todo if todo.kind == "documents" and todo.awaits), None):
            short_urls = site.documents.get((item.kind, item.name), {})
            if wanted := {name: short_urls[name] for name in missing.awaits if name in short_urls}:
                item.todo.remove(missing)
                if preview:
                    item.todo.append(
                        Todo(kind="documents", message=f"The import fetches {', '.join(wanted)}.")
                    )
                else:
                    item.todo += _fetch_documents(host, caller, item, wanted)
    return report


def _fetch_documents(
    host: Toolhost, caller: Caller, item: Imported, short_urls: Mapping[str, str]
) -> list[Todo]:
    assert item.id is not None
    assert item.kind != "library"
    left = []
    for filename, short_url in short_urls.items():
        try:
            uploads = host.services.forums.live_uploads(Context(), DEFAULT_SECONDS)
            if (data := uploads.download_as(SYSTEM, short_url, MAX_FILE_BYTES) if uploads else None) is None:
                raise ForumError("The site no longer has the file.")
            added = documents.add(host, caller, Owner(item.kind, item.id), filename, data)
        except (ForumError, InvalidError, LimitError) as error:
            left.append(Todo(kind="documents", message=f"Upload {filename} on the Documents tab. {error}"))
        else:
            left += [Todo(kind="changed", message=added.warning)] if added.warning else []
    return left
