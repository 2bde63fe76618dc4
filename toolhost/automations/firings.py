"""Sets automations off, and runs their tools and personas. Each runs at most once for each occasion."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import uuid4

from pydantic import BaseModel
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from toolhost.accounts.caller import Caller
from toolhost.automations.events import ForumEvent
from toolhost.automations.flood import check_pace
from toolhost.automations.schedule import next_time
from toolhost.automations.spec import Automation, AutomationSpec, Firing, FiringState
from toolhost.automations.store import AutomationStore, refuse_approval, stop_reason
from toolhost.automations.triage import triage
from toolhost.context import Context
from toolhost.db.automations import AutomationRow, FiringRow
from toolhost.db.base import now
from toolhost.db.leases import Lease
from toolhost.db.upsert import upsert_into
from toolhost.errors import InvalidError, LimitError, NotFoundError
from toolhost.forum import SYSTEM_READER
from toolhost.jobs import Handler, Job
from toolhost.personas.chats import Personas
from toolhost.services import Services
from toolhost.text import clip
from toolhost.tools.run import RunOptions
from toolhost.tools.run_log import outcome_of
from toolhost.tools.runner import Runner
from toolhost.tools.store import ToolStore

JOB = "automation"
PRESUMED_LOST_AFTER = timedelta(hours=1)
INTERRUPTED = "The server stopped while the tool ran. It may have had its effect, so it was not run again."


class _JobArguments(BaseModel):
    automation_id: int
    firing_id: int
    event: ForumEvent | None = None


class Begun(NamedTuple):
    name: str
    refusal: str | None
    """Why the tool will not run."""
    finish: Callable[[], Firing]


class Firings:
    def __init__(
        self, services: Services, store: AutomationStore, tools: ToolStore, runner: Runner, personas: Personas
    ) -> None:
        self._services = services
        self._database = services.database
        self._store = store
        self._tools = tools
        self._runner = runner
        self._personas = personas
        self.handlers = (
            Handler(JOB, self._work, concurrency=4),
            Handler("automation_clock", lambda _job: self.fire_due(now()), cron="* * * * *"),
        )

    def notice(self, event: ForumEvent, forum_url: str) -> int:
        """Queues and counts the automations that the event sets off."""
        listening = select(AutomationRow).where(
            AutomationRow.enabled, AutomationRow.trigger.in_(event.triggers)
        )
        with self._database.read() as session:
            rows = session.scalars(listening).all()
        ids = []
        for row in rows:
            if reason := stop_reason(row, forum_url):
                self._report_stopped(row, forum_url, reason)
            elif not row.category_ids or event.category_id in row.category_ids:
                ids.append(row.id)
        for automation_id in ids:
            with self._database.write() as session:
                self._queue(session, automation_id, event.key, f"{event.subject} by {event.username}", event)
        return len(ids)

    def fire_due(self, moment: datetime) -> None:
        """However many times a schedule has missed, it fires once."""
        due = select(AutomationRow).where(AutomationRow.next_run_at <= moment).order_by(AutomationRow.id)
        unfinished = select(FiringRow.id).where(
            FiringRow.state.in_(["queued", "running"]), FiringRow.created_at > now() - PRESUMED_LOST_AFTER
        )
        self._end_interrupted()
        with self._database.write() as session:
            for row in session.scalars(due.with_for_update()).all():
                assert row.cron and row.next_run_at
                key, row.next_run_at = row.next_run_at.isoformat(), next_time(row.cron, row.time_zone, moment)
                if session.scalar(unfinished.filter_by(automation_id=row.id)) is None:
                    self._queue(session, row.id, key, "the schedule", None)
                else:
                    self._add(session, row.id, key, "the schedule", "skipped", "The last run had not ended.")

    def begin_now(self, automation_id: int, *, by: str, post_id: int | None = None) -> Begun:
        """Stores a firing in the caller's transaction, even if it is off. `finish` then runs it, and waits.

        With `post_id`, as if that post had set it off.
        """
        automation, place, details = self._store.get(automation_id), Context(), {}
        if automation.spec.persona and post_id is None:
            raise InvalidError(f"{automation.spec.name} hands a post to a persona. Give the post's id.")
        if post_id is not None:
            if (post := self._services.forums.current().post(SYSTEM_READER, post_id)) is None:
                raise NotFoundError(f"The forum has no post {post_id}.")
            place = Context(
                post_id=post.id, topic_id=post.topic_id, private_message=post.topic.private_message
            )
            details = {"username": post.username}
        with self._database.write() as session:
            firing_id = self._add(session, automation_id, uuid4().hex, by, "running")
            assert firing_id is not None
            self._lease(firing_id).take(session)

        def finish() -> Firing:
            with self._lease(firing_id).kept():
                return self._run(automation, firing_id, place, details)

        return Begun(automation.spec.name, self._refusal(automation.spec), finish)

    def _lease(self, firing_id: int) -> Lease:
        return Lease(self._database, f"firing {firing_id}")

    def _end_interrupted(self) -> None:
        """No job looks after a firing of `begin_now` when its process dies."""
        with self._database.read() as session:
            running = session.execute(
                select(FiringRow.id, FiringRow.automation_id).filter_by(state="running")
            ).all()
        for firing_id, automation_id in running:
            firing = update(FiringRow).filter_by(id=firing_id, state="running").returning(FiringRow.id)
            with self._database.write() as session:
                lost = session.scalar(
                    firing.where(~self._lease(firing_id).is_held).values(state="interrupted")
                )
            if lost:
                with suppress(NotFoundError):
                    self._end(self._store.get(automation_id), firing_id, "interrupted", INTERRUPTED)

    def _report_stopped(self, row: AutomationRow, forum_url: str, reason: str) -> None:
        with self._database.write() as session:
            is_first = self._add(session, row.id, f"site {forum_url}", "another site", "skipped", reason)
        if is_first:
            self._services.error_log.record("automation", row.name, reason)

    def _queue(
        self, session: Session, automation_id: int, key: str, cause: str, event: ForumEvent | None
    ) -> None:
        if firing_id := self._add(session, automation_id, key, cause, "queued"):
            queued = _JobArguments(automation_id=automation_id, firing_id=firing_id, event=event)
            arguments = queued.model_dump(mode="json", exclude_defaults=True)
            self._services.jobs.enqueue(JOB, f"{automation_id}:{key}", arguments, session)

    def _add(
        self,
        session: Session,
        automation_id: int,
        key: str,
        cause: str,
        state: FiringState,
        message: str | None = None,
    ) -> int | None:
        """None if it has fired for that key before."""
        insert = upsert_into(self._database, FiringRow)
        row = insert.values(automation_id=automation_id, key=key, cause=cause, state=state, message=message)
        return session.scalar(row.on_conflict_do_nothing().returning(FiringRow.id))

    def _work(self, job: Job) -> None:
        queued = _JobArguments.model_validate(job.arguments)

        def carry_out() -> None:
            # The automation may have been deleted since.
            with suppress(NotFoundError), self._lease(queued.firing_id).kept():
                self._carry_out(queued)

        job.step("run", carry_out)

    def _carry_out(self, queued: _JobArguments) -> None:
        automation, event = self._store.get(queued.automation_id), queued.event
        firing = update(FiringRow).filter_by(id=queued.firing_id).returning(FiringRow.id)
        with self._database.write() as session:
            interrupted = session.scalar(firing.filter_by(state="running").values(state="interrupted"))
            claimed = session.scalar(firing.filter_by(state="queued").values(state="running"))
            if claimed:
                self._lease(queued.firing_id).take(session)
        if interrupted:
            self._end(automation, queued.firing_id, "interrupted", INTERRUPTED)
        elif claimed and not automation.spec.enabled:
            self._end(automation, queued.firing_id, "skipped", "The automation was switched off.")
        elif claimed and event is None:
            self._run(automation, queued.firing_id, Context(), {})
        elif claimed and event:
            try:
                check_pace(self._services.rate_limits, f"automation {automation.id}", event)
            except LimitError as error:
                self._end(automation, queued.firing_id, "skipped", str(error))
            else:
                self._run(automation, queued.firing_id, event.place, {"username": event.username})

    def _run(
        self, automation: Automation, firing_id: int, place: Context, details: Mapping[str, str | None]
    ) -> Firing:
        """The context names no user, or the tool would write as whoever set it off."""
        spec = automation.spec
        if refusal := self._refusal(spec):
            return self._end(automation, firing_id, "skipped", refusal)
        feature = {"automation_id": automation.id, "automation_name": spec.name, "trigger": spec.trigger}
        name = f"automation - {spec.name}" if spec.persona else "ai_tool_action"
        context = place.model_copy(update={"feature_name": name, "feature_context": {**feature, **details}})
        if spec.persona:
            persona = self._personas.store.get(spec.persona).spec
            conversation_id, problem = triage(self._services, self._personas, automation, persona, context)
            return self._end(
                automation, firing_id, "error" if problem else "ok", problem, None, conversation_id
            )
        tool = self._tools.get(spec.tool_name or "")
        caller = Caller.of_forum("automation", automation.id, spec.name)
        run = self._runner.run(tool, spec.params, RunOptions("automation", context=context, caller=caller))
        problem = run.error.message if run.error else None
        return self._end(automation, firing_id, outcome_of(run), problem, run.id)

    def _refusal(self, spec: AutomationSpec) -> str | None:
        if spec.persona:
            is_enabled = self._personas.store.get(spec.persona).spec.enabled
            return None if is_enabled else f"The persona {spec.persona} is disabled."
        tool = self._tools.get(spec.tool_name or "")
        try:
            refuse_approval(tool.spec)
        except InvalidError as error:
            return str(error)
        return None if tool.enabled else f"The tool {spec.tool_name} is disabled."

    def _end(
        self,
        automation: Automation,
        firing_id: int,
        state: FiringState,
        problem: str | None,
        run_id: str | None = None,
        conversation_id: str | None = None,
    ) -> Firing:
        ended = {
            "state": state,
            "message": problem and clip(problem, 1000),
            "run_id": run_id,
            "conversation_id": conversation_id,
        }
        with self._database.write() as session:
            row = session.scalar(update(FiringRow).filter_by(id=firing_id).values(ended).returning(FiringRow))
            self._lease(firing_id).release(session)
        if row is None:
            raise NotFoundError(f"The automation {automation.spec.name} was deleted while it ran.")
        if problem:
            self._services.error_log.record("automation", automation.spec.name, problem, run_id)
        return Firing.model_validate(row)
