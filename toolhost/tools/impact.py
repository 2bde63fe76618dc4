"""What a change to a library or a package would do to the tools that import it."""

from dataclasses import replace

from pydantic import BaseModel, Field

from toolhost.errors import ConflictError, ScriptSyntaxError
from toolhost.modules.program import Finder, resolve
from toolhost.modules.service import Modules
from toolhost.text import counted
from toolhost.tools.saved_tests import SavedTests, Verdict
from toolhost.tools.store import ToolStore

_BREAKS_SHOWN = 10


class Break(BaseModel):
    tool_id: int
    tool_name: str
    verdict: Verdict | None = Field(default=None, description="Of a test that passes now and would fail.")
    problem: str = Field(default="", description="Why the tool could no longer be loaded.")

    def __str__(self) -> str:
        return f"{self.tool_name} ({self.verdict.test.name if self.verdict else self.problem})"


class Impact(BaseModel):
    tools: list[str] = Field(default=[], description="Each tool_name that imports it, directly or not.")
    tests: int = Field(default=0, description="How many of their tests were replayed.")
    breaks: list[Break] = []

    @property
    def replayed(self) -> str:
        return f"{counted(self.tests, 'test')} of {counted(len(self.tools), 'tool')}"

    @property
    def audit_note(self) -> str:
        return f"Saved despite {counted(len(self.breaks), 'failing test')}." if self.breaks else ""


class BreaksToolsError(ConflictError):
    code = "breaks_tools"

    def __init__(self, change: str, impact: Impact, way_out: str = "") -> None:
        rest = len(impact.breaks) - _BREAKS_SHOWN
        named = ", ".join(map(str, impact.breaks[:_BREAKS_SHOWN])) + (f" and {rest} more" if rest > 0 else "")
        tools = counted(len({each.tool_id for each in impact.breaks}), "tool")
        super().__init__(f"Nothing was saved, since {change} breaks {tools}: {named}.{way_out}")
        self.impact = impact


def impact_of(origin: str, find: Finder, modules: Modules, tools: ToolStore, tests: SavedTests) -> Impact:
    """`find` gives the modules as they would be. A test that already fails is not held against them."""
    impact = Impact(tools=modules.users(origin).tools)
    for tool in map(tools.get, impact.tools):
        try:
            resolve(tool.compiled.imports if tool.compiled else (), find)
        except ScriptSyntaxError as error:
            impact.breaks.append(Break(tool_id=tool.id, tool_name=tool.spec.tool_name, problem=error.reason))
            continue
        count, broken = tests.broken_by(tool, replace(tool, find_module=find))
        impact.tests += count
        impact.breaks += [
            Break(tool_id=tool.id, tool_name=tool.spec.tool_name, verdict=each) for each in broken
        ]
    return impact
