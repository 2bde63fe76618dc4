"""`search_tools`: finds the few tools that a task needs among many."""

import re
import sqlite3
from collections.abc import Callable
from functools import cache
from itertools import islice
from threading import Lock
from typing import Any

from toolhost.tools.catalog import Catalog
from toolhost.tools.python import PythonTool
from toolhost.tools.signature import ToolSignature
from toolhost.tools.spec import StoredTool, ToolSpec
from toolhost.tools.types.typescript import method_of

SEARCH_TOOLS = "search_tools"
USUAL_HITS, MAX_HITS = 5, 20
_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W_]+")


class ToolSearch:
    def __init__(self) -> None:
        self._lock = Lock()
        self._indexed: Catalog | None = None
        self._words = sqlite3.connect(":memory:", check_same_thread=False)
        self._words.execute("CREATE VIRTUAL TABLE tools USING fts5(text, tokenize = porter)")

    def find(
        self, catalog: Catalog, query: str, is_allowed: Callable[[StoredTool], bool], limit: int
    ) -> list[StoredTool]:
        """The best first. A tool whose very name is the query leads."""
        named = catalog.by_name.get(query.strip())
        ranked = (catalog.tools[position] for position in self._ranked(catalog, query))
        found = (*([named] if named else []), *(tool for tool in ranked if tool is not named))
        return list(islice(filter(is_allowed, found), limit))

    def _ranked(self, catalog: Catalog, query: str) -> list[int]:
        words = " OR ".join(f'"{word}"' for word in _WORD.findall(query[:2000]))
        with self._lock, self._words:
            if self._indexed is not catalog:
                self._words.execute("DELETE FROM tools")
                texts = enumerate(text_of(tool.spec) for tool in catalog.tools)
                self._words.executemany("INSERT INTO tools (rowid, text) VALUES (?, ?)", texts)
                self._indexed = catalog
            hits = self._words.execute("SELECT rowid FROM tools(?) ORDER BY rank", [words]) if words else ()
            return [position for (position,) in hits]

    def close(self) -> None:
        self._words.close()


def text_of(spec: ToolSpec) -> str:
    names = " ".join([spec.tool_name, *spec.tags, *(parameter.name for parameter in spec.parameters)])
    return "\n".join([" ".join(_WORD.findall(names)), spec.summary, spec.description])


def search_tool(find: Callable[[str, int], list[StoredTool]], *, for_code: bool) -> PythonTool:
    """`find` takes a query and a limit."""

    def search(arguments: dict[str, Any], _context: object) -> object:
        found = find(arguments["query"], arguments.get("limit", USUAL_HITS))
        return {"tools": [_hit(tool.spec, for_code) for tool in found]}

    return PythonTool(_signature(for_code), search)


def _hit(spec: ToolSpec, for_code: bool) -> dict[str, str]:
    if not for_code:
        return {"name": spec.model_name, "summary": spec.summary}
    if spec.requires_approval:
        return {"name": spec.model_name, "summary": spec.summary, "note": "Call it directly, not from code."}
    return {"name": spec.model_name, "signature": method_of(spec, spec.model_name)}


@cache
def _signature(for_code: bool) -> ToolSignature:
    then = (
        "Each comes with its signature in `tools`, for run_code." if for_code else "You can then call them."
    )
    query = {"name": "query", "type": "string", "required": True, "description": "What the tool should do."}
    limit = {"name": "limit", "type": "integer", "minimum": 1, "maximum": MAX_HITS, "default": USUAL_HITS}
    return ToolSignature.model_validate(
        {
            "name": "Search tools",
            "tool_name": SEARCH_TOOLS,
            "summary": "Finds tools",
            "description": f"You have more tools than are listed. This finds those that fit a task. {then}",
            "loading_message": "Looking for tools...",
            "parameters": [query, limit],
            "parallel_safe": True,
        }
    )
