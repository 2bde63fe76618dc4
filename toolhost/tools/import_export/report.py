"""What an import did, and what is left for an admin to do."""

import json
from typing import Literal, Self

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from toolhost.tools.replay.differences import diff_of, json_text
from toolhost.tools.saved_tests import SavedTests, Verdict
from toolhost.tools.spec import Tool

MAX_INLINE_LENGTH = 100

Outcome = Literal["created", "updated", "unchanged", "clash"]


class Todo(BaseModel):
    kind: Literal[
        "secret",
        "connection",
        "variable",
        "documents",
        "model",
        "grant",
        "limits",
        "custom_fields",
        "mcp_server",
        "changed",
        "dropped",
    ]
    message: str
    awaits: SkipJsonSchema[list[str]] = Field(default=[], exclude=True)
    """The names of the documents, grants or limits that the tool has once this is done."""


class Change(BaseModel):
    field: str
    diff: str = Field(description="Lines that go begin with -, and lines that come with +.")


def changes_between(before: BaseModel, after: BaseModel) -> list[Change]:
    old, new = (spec.model_dump(mode="json") for spec in (before, after))
    return [
        Change(field=field, diff=diff_of(_text_of(old[field]), _text_of(new[field])))
        for field in new
        if old[field] != new[field]
    ]


def _text_of(value: object) -> str:
    if isinstance(value, str):
        return value
    line = json.dumps(value, ensure_ascii=False)
    return line if len(line) <= MAX_INLINE_LENGTH else json_text(value)


class Imported(BaseModel):
    kind: Literal["tool", "library", "persona"]
    name: str = Field(description="Of a tool, its tool_name.")
    outcome: Outcome = Field(description="`clash` only in a preview: the import would need force.")
    id: int | None = Field(description="Null in a preview of something new.")
    version: int
    changes: list[Change] = Field(
        default=[], description="From what is stored. Of a new tool, the safety settings that it brings."
    )
    todo: list[Todo] = []
    tests: int = Field(default=0, description="How many saved tests were replayed on a tool that differs.")
    broken: list[Verdict] = Field(default=[], description="Those that passed before, and fail on the file's.")
    _versions: tuple[Tool, Tool] | None = None
    """Of such a tool: before and after."""

    def replacing(self, before: Tool, after: Tool) -> Self:
        self._versions = before, after
        return self

    def replay_tests(self, tests: SavedTests) -> None:
        if self._versions:
            self.tests, self.broken = tests.broken_by(*self._versions)


class ImportReport(BaseModel):
    items: list[Imported]
    preview: bool = False
