"""Runs that an admin has kept as tests. A test replays its run offline, and expects the same outcome."""

import json
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import count

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session, undefer

from toolhost.db.base import row_by_id
from toolhost.db.database import Database
from toolhost.db.saved_tests import SavedTestRow
from toolhost.db.tools import ToolRow
from toolhost.errors import ConflictError, InvalidError, LimitError, NotFoundError
from toolhost.text import clip, storable
from toolhost.tools.replay import Replayed, Replays
from toolhost.tools.replay.player import NotRecordedError
from toolhost.tools.replay.replays import recording_of
from toolhost.tools.run import Recording, Run
from toolhost.tools.spec import Tool

MAX_TESTS = 200
"""For each tool. All of them run on every save."""
MAX_NAME_LENGTH = 100
OUTCOME_FIELDS = ("status", "output", "details", "custom_raw", "error")


class SavedTest(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    tool_id: int
    name: str
    author: str
    created_at: datetime


class Verdict(Replayed):
    """A test passes if its replay `matches`."""

    test: SavedTest


class SuiteResult(BaseModel):
    tool_name: str
    passed: int
    failed: int
    verdicts: list[Verdict] = Field(description="In the order in which the tests were saved.")


class SavedTests:
    def __init__(self, database: Database, replays: Replays) -> None:
        self._database = database
        self._replays = replays

    def keep(self, tool_id: int, run: Run, *, author: str, name: str = "") -> SavedTest:
        """Makes `run`, failed or not, a test of the tool. With no name, it is named after its arguments."""
        recording = recording_of(run)
        refuse_unrepeatable(run)
        name = " ".join(storable(name).split())
        if len(name) > MAX_NAME_LENGTH:
            raise InvalidError(f"A test's name can have at most {MAX_NAME_LENGTH} characters.")
        row = SavedTestRow(
            tool_id=tool_id,
            author=author,
            run=run.model_dump_json().encode(),
            recording=recording.model_dump_json().encode(),
        )
        with self._database.write() as session:
            if session.get(ToolRow, tool_id, with_for_update=True) is None:
                raise NotFoundError("A test belongs to a saved tool. Save the tool first.")
            taken = set(session.scalars(select(SavedTestRow.name).filter_by(tool_id=tool_id)))
            if len(taken) >= MAX_TESTS:
                raise LimitError(f"A tool can have at most {MAX_TESTS} tests. Delete one first.")
            if name in taken:
                raise ConflictError(f"The tool already has a test named {name!r}.")
            row.name = name or free_name(recording, taken)
            session.add(row)
            session.flush()
            return SavedTest.model_validate(row)

    def of(self, tool_id: int) -> Sequence[SavedTest]:
        """Oldest first."""
        query = select(SavedTestRow).filter_by(tool_id=tool_id).order_by(SavedTestRow.id)
        with self._database.read() as session:
            return [SavedTest.model_validate(row) for row in session.scalars(query)]

    def tested_tool_ids(self) -> Sequence[int]:
        """By tool_name."""
        has_tests = ToolRow.id.in_(select(SavedTestRow.tool_id))
        with self._database.read() as session:
            return session.scalars(select(ToolRow.id).where(has_tests).order_by(ToolRow.tool_name)).all()

    def get(self, tool_id: int | None, test_id: int) -> tuple[SavedTest, Run]:
        """The test, and the run that it expects."""
        with self._database.read() as session:
            row = _row(session, tool_id, test_id)
            return _opened(row)

    def every(self) -> Iterator[tuple[SavedTest, Run]]:
        """As `get`, for all tools."""
        query = select(SavedTestRow).options(undefer("*")).order_by(SavedTestRow.id)
        with self._database.read() as session:
            yield from map(_opened, session.scalars(query.execution_options(yield_per=20)))

    def run(self, tool: Tool, test_id: int) -> Verdict:
        """`tool` is the stored tool, or a draft with its id."""
        return self._verdict(tool, *self.get(tool.id, test_id))

    def run_all(self, tool: Tool) -> SuiteResult:
        verdicts = [self.run(tool, test.id) for test in (self.of(tool.id) if tool.id else ())]
        passed = sum(verdict.matches for verdict in verdicts)
        return SuiteResult(
            tool_name=tool.spec.tool_name, passed=passed, failed=len(verdicts) - passed, verdicts=verdicts
        )

    def broken_by(self, before: Tool, after: Tool) -> tuple[int, list[Verdict]]:
        """How many tests there are, and those that only `after` fails."""
        verdicts = self.run_all(after).verdicts
        return len(verdicts), [
            one for one in verdicts if not one.matches and self.run(before, one.test.id).matches
        ]

    def accept(self, tool: Tool, test_id: int) -> Verdict:
        """From now on, the test expects what `tool` gives."""
        test, expected = self.get(tool.id, test_id)
        verdict = self._verdict(tool, test, expected)
        refuse_unacceptable(verdict)
        expected = expected.model_copy(update={key: getattr(verdict.run, key) for key in OUTCOME_FIELDS})
        with self._database.write() as session:
            change = update(SavedTestRow).values(run=expected.model_dump_json().encode())
            session.execute(change.filter_by(id=test_id))
        return verdict.model_copy(update={"differences": []})

    def delete(self, tool_id: int, test_id: int) -> SavedTest:
        with self._database.write() as session:
            test = SavedTest.model_validate(_row(session, tool_id, test_id))
            session.execute(delete(SavedTestRow).filter_by(id=test_id))
            return test

    def _verdict(self, tool: Tool, test: SavedTest, expected: Run) -> Verdict:
        return Verdict(test=test, **dict(self._replays.run(expected, tool, source="test")))


def _opened(row: SavedTestRow) -> tuple[SavedTest, Run]:
    expected = Run.model_validate_json(row.run)
    expected.recording = Recording.model_validate_json(row.recording)
    return SavedTest.model_validate(row), expected


def _row(session: Session, tool_id: int | None, test_id: int) -> SavedTestRow:
    row = row_by_id(session, SavedTestRow, test_id)
    if row is None or row.tool_id != tool_id:
        raise NotFoundError(f"The tool has no test {test_id}.")
    return row


def refuse_unrepeatable(run: Run) -> None:
    _refuse_host_fault(run)
    for call in recording_of(run).calls:
        if not call.complete or call.error_code == NotRecordedError.code:
            cause = "was not recorded" if call.complete else "was too large to keep"
            raise InvalidError(
                f"This run cannot be a test: the reply to {run.calls[call.position].name} {cause}. "
                "Run the tool on the test bench, and save that run."
            )


def refuse_unacceptable(replayed: Replayed) -> None:
    if replayed.missing:
        raise InvalidError(
            f"The test has no reply for {replayed.missing[0].name}, so this result means nothing. "
            "Run the tool again, and save that run as a test."
        )
    _refuse_host_fault(replayed.run)


def _refuse_host_fault(run: Run) -> None:
    if run.error and run.error.kind in ("busy", "internal"):
        raise InvalidError(f"A test cannot expect a fault of the host: {run.error.message}")


def free_name(recording: Recording, taken: Collection[str]) -> str:
    params = recording.params if isinstance(recording.params, dict) else {}
    words = ", ".join(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in params.items())
    plain = "No arguments" if recording.entry == "invoke" else recording.entry
    stem = storable(clip(words, 60)) or plain
    names = (f"{stem} ({number})" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in taken)
