"""Stored automations."""

from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from toolhost.automations.schedule import next_time
from toolhost.automations.spec import Automation, AutomationSpec, Firing
from toolhost.db.automations import AutomationRow, FiringRow
from toolhost.db.base import now, row_by_id
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.db.site import SiteRow
from toolhost.errors import ConflictError, InvalidError, NotFoundError
from toolhost.forum import SYSTEM_READER
from toolhost.forum.protocol import BUILT_IN_KEY
from toolhost.personas.store import PersonaStore
from toolhost.services import Services
from toolhost.text import well_formed
from toolhost.tools.spec import ToolSpec
from toolhost.tools.store import ToolStore

Categories = tuple[str, tuple[int, ...]]
"""A forum's key, and the ids of an automation's categories there."""


class AutomationStore:
    def __init__(self, services: Services, tools: ToolStore, personas: PersonaStore) -> None:
        self._services = services
        self._database = services.database
        self._tools = tools
        self._personas = personas

    def get(self, automation_id: int) -> Automation:
        with self._database.read() as session:
            return _described(session, _row(session, automation_id))

    def list(self, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[Automation]:
        """By name."""
        with self._database.read() as session:
            shape = partial(_described, session)
            return page_of(
                session, select(AutomationRow), AutomationRow.name, shape, after=after, limit=limit
            )

    def firings(
        self, automation_id: int, *, after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[Firing]:
        """Newest first."""
        with self._database.read() as session:
            return _firings(session, _row(session, automation_id), after, limit)

    def save(
        self, spec: AutomationSpec, automation_id: int | None = None, categories: Categories | None = None
    ) -> Automation:
        """Creates one, or with `automation_id` replaces one. Without `categories`, it asks the forum."""
        tool = self._tools.get(spec.tool_name) if spec.tool_name else None
        if tool:
            refuse_approval(tool.spec)
            tool.spec.check_arguments(spec.params)
        persona_id = self._personas.get(spec.persona).id if spec.persona else None
        forum_url, category_ids = categories or self.find_categories(spec)
        with self._database.write() as session:
            taken_by = session.scalar(select(AutomationRow.id).filter_by(name=spec.name))
            if taken_by not in (None, automation_id):
                raise ConflictError(f"An automation named {spec.name!r} already exists.")
            row = AutomationRow() if automation_id is None else _row(session, automation_id, lock=True)
            if (row.cron, row.time_zone) != (spec.cron, spec.time_zone):
                row.next_run_at = None
            row.name, row.tool_id, row.params = spec.name, tool.id if tool else None, well_formed(spec.params)
            row.persona_id, row.reply = persona_id, spec.reply
            row.trigger, row.cron, row.time_zone = spec.trigger, spec.cron, spec.time_zone
            row.categories, row.category_ids, row.forum_url = spec.categories, category_ids, forum_url
            _switch(row, spec.enabled)
            session.add(row)
        return self.get(row.id)

    def set_enabled(self, automation_id: int, enabled: bool) -> Automation:
        with self._database.write() as session:
            row = _row(session, automation_id, lock=True)
            _switch(row, enabled)
            return _described(session, row)

    def delete(self, automation_id: int) -> Automation:
        with self._database.write() as session:
            row = _row(session, automation_id, lock=True)
            deleted = _described(session, row)
            session.delete(row)
        return deleted

    def find_categories(self, spec: AutomationSpec) -> Categories:
        forum, ids = self._services.forums.current(), []
        for name in spec.categories:
            if (category := forum.category(SYSTEM_READER, name)) is None:
                raise InvalidError(f"The forum has no category {name!r}.")
            ids.append(category.id)
        return forum.key, tuple(ids)


def refuse_approval(tool: ToolSpec) -> None:
    if tool.requires_approval:
        raise InvalidError(f"{tool.tool_name} needs approval for each call, and an automation cannot ask.")


def stop_reason(row: AutomationRow, forum_url: str | None) -> str | None:
    if not row.category_ids or forum_url in (None, row.forum_url):
        return None
    chosen_on = "the built-in forum" if row.forum_url == BUILT_IN_KEY else row.forum_url or "another site"
    return (
        f"Its categories were chosen on {chosen_on}, so it does not run for {forum_url}. "
        "Check them and save it again."
    )


def _switch(row: AutomationRow, enabled: bool) -> None:
    """Times that passed while it was off are not made up for."""
    row.enabled = enabled
    if not (enabled and row.cron):
        row.next_run_at = None
    elif row.next_run_at is None:
        row.next_run_at = next_time(row.cron, row.time_zone, now())


def _row(session: Session, automation_id: int, *, lock: bool = False) -> AutomationRow:
    if row := row_by_id(session, AutomationRow, automation_id, lock=lock):
        return row
    raise NotFoundError(f"There is no automation {automation_id}.")


def _firings(session: Session, row: AutomationRow, after: str | None, limit: int) -> Page[Firing]:
    query = select(FiringRow).filter_by(automation_id=row.id)
    return page_of(
        session, query, FiringRow.id, Firing.model_validate, after=after, limit=limit, descending=True
    )


def _described(session: Session, row: AutomationRow) -> Automation:
    fields = {name: getattr(row, name) for name in AutomationSpec.model_fields if name != "tool_name"}
    names = {"tool_name": row.tool and row.tool.tool_name, "persona": row.persona and row.persona.name}
    return Automation(
        id=row.id,
        spec=AutomationSpec.model_validate(fields | names),
        next_run_at=row.next_run_at,
        stopped=stop_reason(row, session.scalar(select(SiteRow.forum_url))),
        last_firing=next(iter(_firings(session, row, None, 1).items), None),
    )
