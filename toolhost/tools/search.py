"""`search_tools`: finds the few tools that a task needs among many."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import islice
from threading import Lock
from typing import TYPE_CHECKING, Any

from toolhost.documents.ranking import CANDIDATES, Ranks, any_of, fuse, ranks_of
from toolhost.documents.words import MAX_QUERY_LENGTH, sole_term, terms_of, words_of
from toolhost.text import clip, storable
from toolhost.tools.catalog import Catalog
from toolhost.tools.python import PythonTool
from toolhost.tools.signature import ToolSignature
from toolhost.tools.spec import StoredTool, ToolSpec
from toolhost.tools.types.typescript import method_of

if TYPE_CHECKING:
    from toolhost.documents.tool_vectors import ToolVectors

SEARCH_TOOLS = "search_tools"
USUAL_HITS, MAX_HITS = 5, 20
# A title is also ranked alone. Otherwise a long description would hide a tool from its own name.
_FIELDS = ("titles", "texts")
_INNER_BREAK = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])")


class ToolSearch:
    """Ranks as the search of documents does. The words of all tools fit in memory, whatever the database."""

    def __init__(self, vectors: "ToolVectors") -> None:
        self._vectors = vectors
        self._lock = Lock()
        self._indexed: Catalog | None = None
        self._texts: Sequence[str] = ()
        self._words = sqlite3.connect(":memory:", check_same_thread=False)
        tokenizer = "porter unicode61 remove_diacritics 2"
        for field in _FIELDS:
            self._words.execute(f"CREATE VIRTUAL TABLE {field} USING fts5(text, tokenize='{tokenizer}')")

    def find(
        self, catalog: Catalog, query: str, is_allowed: Callable[[StoredTool], bool], limit: int
    ) -> list[StoredTool]:
        """The best first. A tool whose very name is the query leads."""
        query = storable(query).strip()[:MAX_QUERY_LENGTH]
        if not query:
            return []
        named = catalog.by_name.get(query)
        allowed = cache(lambda position: is_allowed(catalog.tools[position]))
        ranked = (catalog.tools[position] for position in self._ranked(catalog, query, allowed))
        first = [named] if named and is_allowed(named) else []
        return [*first, *(tool for tool in ranked if tool is not named)][:limit]

    def close(self) -> None:
        self._words.close()

    def _ranked(self, catalog: Catalog, query: str, allowed: Callable[[int], bool]) -> Iterable[int]:
        """Positions in the catalog. A tool that is not allowed takes no candidate's place."""
        terms = terms_of(_in_words(query)) | terms_of(query)
        with self._lock:
            texts = self._index(catalog)
            scores = self._bm25(list(terms))
            exact = {term: list(self._bm25([term])) for term in terms if terms[term]}
        similarities: dict[int, float] = {}
        for number, similarity in self._vectors.similarities(texts, query).items():
            position = number // len(_FIELDS)
            similarities[position] = max(similarity, similarities.get(position, -1))

        def candidates(scores: Mapping[int, float]) -> Ranks:
            best_first = filter(allowed, sorted(scores, key=lambda position: -scores[position]))
            return ranks_of({position: scores[position] for position in islice(best_first, CANDIDATES)})

        by_words = candidates(scores)
        # A tool that has no vector yet would otherwise fall behind all those that are in both rankings.
        unembedded = {position: rank for position, rank in by_words.items() if position not in similarities}
        exact = {term: list(filter(allowed, positions)) for term, positions in exact.items()}
        return fuse([by_words, candidates(similarities), unembedded], exact, sole_term(query))

    def _index(self, catalog: Catalog) -> Sequence[str]:
        if self._indexed is not catalog:
            texts = texts_of(catalog)
            with self._words:
                for number, field in enumerate(_FIELDS):
                    self._words.execute(f"DELETE FROM {field}")
                    rows = enumerate(words_of(text) or text for text in texts[number :: len(_FIELDS)])
                    self._words.executemany(f"INSERT INTO {field} (rowid, text) VALUES (?, ?)", rows)
            self._indexed, self._texts = catalog, texts
        return self._texts

    def _bm25(self, terms: Sequence[str]) -> dict[int, float]:
        scores: dict[int, float] = defaultdict(float)
        for field in _FIELDS if terms else ():
            for position, score in self._words.execute(
                f"SELECT rowid, -rank FROM {field}(?)", [any_of(terms)]
            ):
                scores[position] += score
        return scores


def texts_of(catalog: Catalog) -> list[str]:
    """Each tool's title, then its whole text."""
    return [text for tool in catalog.tools for text in (_title_of(tool.spec), text_of(tool.spec))]


def text_of(spec: ToolSpec) -> str:
    names = " ".join([*spec.tags, *(parameter.name for parameter in spec.parameters)])
    description = "" if spec.description == spec.summary else spec.description
    return storable("\n".join([_title_of(spec), description, _in_words(names)]))


def _title_of(spec: ToolSpec) -> str:
    return storable(f"{_in_words(spec.tool_name)}\n{spec.summary}")


def _in_words(names: str) -> str:
    return _INNER_BREAK.sub(" ", names)


def search_tool(find: Callable[[str, int], list[StoredTool]], *, for_code: bool) -> PythonTool:
    """`find` takes a query and a limit."""

    def search(arguments: dict[str, Any], _context: object) -> object:
        found = find(arguments["query"], arguments.get("limit", USUAL_HITS))
        return {"tools": [_hit(tool.spec, for_code) for tool in found]}

    return PythonTool(_signature(for_code), search)


def _hit(spec: ToolSpec, for_code: bool) -> dict[str, str]:
    # The summary of a tool from an MCP server is only its name there.
    summary = clip(spec.description, 255) if spec.mcp else spec.summary
    if not for_code:
        return {"name": spec.model_name, "summary": summary}
    if spec.requires_approval:
        return {"name": spec.model_name, "summary": summary, "note": "Call it directly, not from code."}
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
