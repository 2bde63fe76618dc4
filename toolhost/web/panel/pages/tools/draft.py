"""A tool as the editor holds it."""

from typing import Annotated, Any, Self

from flask import request
from pydantic import BaseModel, Field

from toolhost.tools.spec import StoredTool, Tool, ToolSpec
from toolhost.validation import invalid_input
from toolhost.web.current import current_host

_STAND_INS = {"name": "Untitled", "tool_name": "untitled", "description": "(none)", "summary": "(none)"}


class Draft(BaseModel):
    spec: dict[str, Any]
    """Unchecked, as a draft may be unfinished."""
    secret_bindings: Annotated[dict[str, str], Field(max_length=100)] = {}
    connection_bindings: Annotated[dict[str, str], Field(max_length=100)] = {}


class Saved(Draft):
    id: int
    version: int

    @classmethod
    def of(cls, tool: StoredTool) -> Self:
        services = current_host().services
        return cls(
            id=tool.id,
            version=tool.version,
            spec=tool.spec.model_dump(mode="json"),
            secret_bindings=services.vault.bindings(tool.id),
            connection_bindings=services.connection_store.bindings(tool.id),
        )


class DraftRequest(Draft):
    tool_id: int | None = None
    """Null until the first save."""

    def finished_spec(self) -> ToolSpec:
        with invalid_input("Not saved"):
            spec = ToolSpec.model_validate(self.spec)
        return self._as_tool(spec).spec

    def tool(self) -> Tool:
        """Trying a script out does not wait for its name and description."""
        missing = {key: text for key, text in _STAND_INS.items() if not str(self.spec.get(key, "")).strip()}
        with invalid_input("The definition has a mistake"):
            spec = ToolSpec.model_validate(self.spec | missing)
        return self._as_tool(spec)

    def _as_tool(self, spec: ToolSpec) -> Tool:
        host = current_host()
        stored = host.tools.get_by_id(self.tool_id) if self.tool_id else None
        host.modules.compiler.check_language(spec.script, edited=stored.spec.script if stored else "")
        return Tool(spec, id=stored.id if stored else None)

    @classmethod
    def posted(cls) -> Self:
        draft = cls.model_validate(request.get_json())
        if draft.tool_id and draft.spec.get("mcp"):
            # The editor does not edit this, and JavaScript rounds the long integers in a schema.
            draft.spec["mcp"] = current_host().tools.get_by_id(draft.tool_id).spec.mcp
        return draft


class RunRequest(DraftRequest):
    run_id: str


def blank_spec() -> dict[str, Any]:
    query = {"name": "query", "type": "string", "required": True}
    script = (
        "// The model calls invoke() with the parameters that you declare, and reads what it returns.\n"
        "function invoke(params) {\n  return { answer: `You asked for ${params.query}` };\n}\n"
    )
    spec = ToolSpec.model_validate(_STAND_INS | {"script": script, "parameters": [query]})
    return spec.model_dump(mode="json") | dict.fromkeys(_STAND_INS, "")
