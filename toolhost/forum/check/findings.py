from collections.abc import Callable
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, computed_field

from toolhost.errors import ToolhostError

Status = Literal["ok", "warning", "differs", "skipped"]
Found = TypeVar("Found")


class Finding(BaseModel):
    name: str
    routes: str
    status: Status
    detail: str | None = None


class ForumCheck(BaseModel):
    url: str
    findings: list[Finding]
    requests: int = Field(description="How many the check made.")

    @computed_field(description="Nothing differs. There may be warnings.")  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        return all(finding.status != "differs" for finding in self.findings)


class KeyState(BaseModel):
    works: bool
    problem: str | None = None


class StepError(Exception):
    """Ends a step with another status than `ok`."""

    def __init__(self, status: Status, detail: str) -> None:
        super().__init__(detail)
        self.status = status


def expect(found: Found | None, otherwise: str, status: Status = "differs") -> Found:
    if not found:
        raise StepError(status, otherwise)
    return found


class Steps:
    def __init__(self) -> None:
        self.findings: list[Finding] = []

    def run(self, name: str, routes: str, step: Callable[[], str | None]) -> bool:
        """The step may return a remark. True if nothing differs and it was not skipped."""
        status: Status
        try:
            status, detail = "ok", step()
        except StepError as ending:
            status, detail = ending.status, str(ending)
        except ToolhostError as error:
            status, detail = "differs", str(error)
        self.findings.append(Finding(name=name, routes=routes, status=status, detail=detail))
        return status in ("ok", "warning")
