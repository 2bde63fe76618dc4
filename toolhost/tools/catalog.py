"""All enabled tools at one moment, kept until any changes, so a thousand cost a turn no more than ten."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache

from sqlalchemy import func, select

from toolhost.db.database import Database
from toolhost.db.tools import ToolRow
from toolhost.tools.spec import StoredTool

_tools = ToolRow.__table__.c
_STAMP = select(
    func.count(), func.sum(_tools.id), func.sum(_tools.version), func.max(_tools.updated_at)
).where(_tools.enabled)


class Catalog:
    def __init__(self, tools: Iterable[StoredTool]) -> None:
        self.tools = tuple(tools)
        self.tagged = lru_cache(maxsize=100)(self._tagged)
        self.mentioning = lru_cache(maxsize=None)(self._mentioning)

    @cached_property
    def by_name(self) -> dict[str, StoredTool]:
        """By tool_name, and also by the shorter name that a model knows a very long one by."""
        return {name: tool for tool in self.tools for name in (tool.spec.model_name, tool.spec.tool_name)}

    def _tagged(self, tags: tuple[str, ...]) -> "Catalog":
        return Catalog(tool for tool in self.tools if set(tags).intersection(tool.spec.tags))

    def _mentioning(self, word: str) -> Sequence[StoredTool]:
        """With those that import a module, which might."""
        return [
            tool
            for tool in self.tools
            if word in tool.spec.script or (tool.compiled and tool.compiled.imports)
        ]


class Catalogs:
    def __init__(self, database: Database, enabled: Callable[[], Sequence[StoredTool]]) -> None:
        self._database = database
        self._enabled = enabled
        self._latest: tuple[object, Catalog] | None = None

    def current(self) -> Catalog:
        """An edit made on any node shows at once."""
        with self._database.connect() as connection:
            stamp = tuple(connection.execute(_STAMP).one())
        latest = self._latest
        if latest is None or latest[0] != stamp:
            latest = stamp, Catalog(self._enabled())
            if not self._database.in_transaction:
                self._latest = latest
        return latest[1]
