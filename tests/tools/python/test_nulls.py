from pydantic import BaseModel

from toolhost import ToolContext, tool
from toolhost.tools.python import collect_tools


class Patch(BaseModel):
    assignee: str | None = None
    title: str | None = None


@tool
def update(patch: Patch, limit: int | None = 10, page: int = 1) -> list:
    """Updates an issue."""
    return [patch.model_dump(exclude_unset=True), limit, page]


def test_null_reaches_a_hint_that_takes_none_and_is_left_out_for_any_other():
    (found,) = collect_tools([update])
    nulls = {"patch": {"assignee": None}, "limit": None, "page": None}
    assert found.call(nulls, ToolContext()) == [{"assignee": None}, None, 1]
    assert found.call({"patch": {}, "limit": ""}, ToolContext()) == [{}, 10, 1]
