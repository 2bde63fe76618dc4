"""What an import did, and what is left for an admin to do."""

from typing import Literal

from pydantic import BaseModel, Field

Outcome = Literal["created", "updated", "unchanged", "clash"]


class Todo(BaseModel):
    kind: Literal["secret", "documents", "model", "grant", "limits", "custom_fields", "changed", "dropped"]
    message: str


class Imported(BaseModel):
    kind: Literal["tool", "persona"]
    name: str = Field(description="Of a tool, its tool_name.")
    outcome: Outcome = Field(description="`clash` only in a preview: the import would need force.")
    id: int | None = Field(description="Null in a preview of something new.")
    version: int
    todo: list[Todo] = []


class ImportReport(BaseModel):
    items: list[Imported]
    preview: bool = False
