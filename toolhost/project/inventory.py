"""Reads a site as items."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from sqlalchemy import select

from toolhost.db.documents import DocumentRow
from toolhost.db.modules import PackageRow
from toolhost.db.paging import every_item
from toolhost.db.projects import SyncRow
from toolhost.db.tools import ToolRow
from toolhost.errors import NotFoundError
from toolhost.host import Toolhost
from toolhost.modules.packages.bundle import About, starter_set
from toolhost.project import packages
from toolhost.project.items import (
    AnyItem,
    AutomationItem,
    DocumentItem,
    LibraryItem,
    PersonaItem,
    PersonaTestItem,
    ToolItem,
    ToolTestItem,
)
from toolhost.project.messages import SiteState, Sync
from toolhost.project.recorded_test import Outcome, RecordedTest
from toolhost.tools.recording import sealed_values
from toolhost.tools.replay.replays import recording_of
from toolhost.tools.run import Run
from toolhost.vault.masking import MASK, Masker


@dataclass(frozen=True)
class Stored:
    id: int
    digest: str
    load: Callable[[], AnyItem]
    """Tests and documents can be large, so they are not held."""
    is_implicit: bool = False


class Inventory:
    def __init__(self, host: Toolhost) -> None:
        self._host = host
        self.stored: dict[str, Stored] = {}
        self._read_modules()
        owners = self._read_owners()
        for automation in every_item(host.automations.store.list):
            self._add(AutomationItem(spec=automation.spec), automation.id)
        for test, run in host.tests.every():
            if owner := owners.get(("tool", test.tool_id)):
                item = ToolTestItem(owner=owner, test=portable_test(host, test.name, run))
                load = partial(self._test, owner, test.tool_id, test.id)
                self.stored[item.key] = Stored(test.id, item.digest, load, item.test.from_production)
        for kept in host.cases.every():
            if owner := owners.get(("persona", kept.persona_id)):
                self._add(
                    PersonaTestItem(owner=owner, case=kept.case),
                    kept.id,
                    is_implicit=kept.case.from_production,
                )
        self._read_documents(owners)
        with host.services.database.read() as session:
            rows = session.execute(select(SyncRow.key, SyncRow.digest, SyncRow.pushed_from, SyncRow.earlier))
            syncs = {
                row.key: Sync(digest=row.digest, pushed_from=row.pushed_from, earlier=row.earlier)
                for row in rows
            }
        self.state = SiteState(
            digests={key: each.digest for key, each in self.stored.items()},
            implicit={key for key, each in self.stored.items() if each.is_implicit},
            syncs=syncs,
        )

    def get(self, key: str) -> AnyItem | None:
        return self.stored[key].load() if key in self.stored else None

    def id_of(self, key: str) -> int | None:
        return self.stored[key].id if key in self.stored else None

    def _add(self, item: AnyItem, record_id: int, *, is_implicit: bool = False) -> str:
        self.stored[item.key] = Stored(record_id, item.digest, lambda: item, is_implicit)
        return item.key

    def _read_modules(self) -> None:
        libraries = self._host.modules.libraries
        with self._host.services.database.read() as session:
            rows = session.execute(select(PackageRow.id, PackageRow.about, PackageRow.lock)).all()
        for row in rows:
            item = packages.item_of(About(**row.about), row.lock)
            starter = starter_set().get(item.name)
            is_ours = bool(starter and packages.item_of(starter.about, starter.lock).digest == item.digest)
            self._add(item, row.id, is_implicit=is_ours)
        for listed in every_item(libraries.list):
            self._add(LibraryItem(spec=libraries.get_by_id(listed.id).spec), listed.id)

    def _read_owners(self) -> dict[tuple[str, int], str]:
        with self._host.services.database.read() as session:
            tool_ids = session.scalars(select(ToolRow.id)).all()
        owners = {
            ("tool", tool.id): self._add(ToolItem(spec=tool.spec, enabled=tool.enabled), tool.id)
            for tool in self._host.tools.get_many(tool_ids)
        }
        for persona in self._host.personas.store.all():
            owners["persona", persona.id] = self._add(PersonaItem(spec=persona.spec), persona.id)
        return owners

    def _read_documents(self, owners: dict[tuple[str, int], str]) -> None:
        query = select(DocumentRow.id, DocumentRow.tool_id, DocumentRow.persona_id).order_by(DocumentRow.id)
        with self._host.services.database.read() as session:
            rows = session.execute(query).all()
        # Of two with one name, the later replaces the earlier once it is indexed.
        for row in rows:
            if owner := owners.get(("tool", row.tool_id) if row.tool_id else ("persona", row.persona_id)):
                load = partial(self._document, owner, row.id)
                with suppress(NotFoundError):
                    item = load()
                    self.stored[item.key] = Stored(row.id, item.digest, load)

    def _test(self, owner: str, tool_id: int, test_id: int) -> ToolTestItem:
        test, run = self._host.tests.get(tool_id, test_id)
        return ToolTestItem(owner=owner, test=portable_test(self._host, test.name, run))

    def _document(self, owner: str, document_id: int) -> DocumentItem:
        query = select(DocumentRow.filename, DocumentRow.text).filter_by(id=document_id)
        with self._host.services.database.read() as session:
            if (row := session.execute(query).first()) is None:
                raise NotFoundError(f"A document of {owner} was replaced a moment ago. Try again.")
        return DocumentItem(owner=owner, filename=row.filename, text=row.text)


def portable_test(host: Toolhost, name: str, run: Run) -> RecordedTest:
    """What looked like a credential is sealed with the site's key. Here it is masked, in the outcome too."""
    recording = recording_of(run)
    test = RecordedTest.of(name, run, recording)
    if not recording.sealed:
        return test
    masker = Masker()
    for value in set(sealed_values(recording, host.services.cipher)) - {MASK}:
        masker.add(value)
    expect = Outcome.model_validate(masker.mask(test.expect.model_dump()))
    return test.model_copy(update={"name": masker.mask_text(name), "expect": expect})
