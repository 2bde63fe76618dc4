"""The tools of one turn, and how the model is offered them: all at once, by search, or for its own code."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, islice

from toolhost.accounts.caller import Caller
from toolhost.errors import LimitError
from toolhost.models.messages import ToolOffer
from toolhost.personas.spec import MAX_TOOLS, Persona, ToolMode
from toolhost.personas.toolbox import OfferedTool, authored_text
from toolhost.personas.transcript import Entry
from toolhost.tools.catalog import Catalog
from toolhost.tools.code import code_tool
from toolhost.tools.python import PythonTool
from toolhost.tools.runner import Runner
from toolhost.tools.search import SEARCH_TOOLS, search_tool
from toolhost.tools.spec import StoredTool, Tool

FEW_TOOLS = 10
"""So few are never hidden unasked, as a small model calls a tool better than it searches for one."""
CROWDING_SHARE = 0.1
CHARACTERS_IN_A_TOKEN = 4
MOST_FOUND = 40
FOUND_SHARE = 0.25
"""Of what a conversation has found, the latest tools stay on offer: so many, in this share of the window."""
MOST_TAGGED_HOOKS = 20
"""Each is a run in every turn, and a tag may come to reach a thousand tools."""


class TurnTools:
    def __init__(
        self,
        runner: Runner,
        persona: Persona,
        attached: Sequence[OfferedTool],
        callers: Sequence[Caller],
        context_window: int,
        catalog: Catalog | None = None,
    ) -> None:
        """`attached` are open to all `callers`. Tagged tools are checked as they are met."""
        self._runner = runner
        self._callers = callers
        self._given_catalog = catalog
        self.attached = attached
        self._tagged = self._catalog.tagged(persona.tool_tags) if persona.tool_tags else Catalog(())
        self._by_name = _by_name(attached)
        self._window_characters = context_window * CHARACTERS_IN_A_TOKEN
        self.mode: ToolMode = persona.tool_mode or self._usual_mode()
        self._own = self._own_tools()
        self._by_name |= _by_name(self._own)

    def get(self, name: str) -> OfferedTool | None:
        """Whether or not the model has found it yet."""
        if offered := self._by_name.get(name):
            return offered
        tool = self._tagged.by_name.get(name)
        return self._offered(tool) if tool and self._is_open(tool) else None

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.get(name) is not None

    def __getitem__(self, name: str) -> OfferedTool:
        if (offered := self.get(name)) is None:
            raise KeyError(name)
        return offered

    @property
    def may_read_files(self) -> bool:
        return bool(self._tagged.tools) or any(tool.may_read_files for tool in self.attached)

    def with_hook(self, hook: str) -> tuple[list[OfferedTool], OfferedTool | None]:
        """The tools whose hook runs, and the first tagged one, by name, whose hook is one too many."""
        tagged = (
            tool for tool in self._besides_attached(self._tagged.mentioning(hook)) if tool.mentions(hook)
        )
        attached = (tool for tool in self.attached if tool.mentions(hook))
        return [*attached, *islice(tagged, MOST_TAGGED_HOOKS)], next(tagged, None)

    def offers(self, entries: Iterable[Entry]) -> list[ToolOffer]:
        """For the request that follows these entries."""
        if self.mode == "direct":
            return self._all_offers
        # Tools that are not stored cannot be searched for, and a forced one must be there from the start.
        always = [one for one in self.attached if one.forced or not isinstance(one.tool, StoredTool)]
        offers = {one.signature.model_name: one.offer() for one in (*self._own, *always)}
        finds = list(_finds_in(entries))
        latest = self._that_fit(name for find in reversed(finds) for name in find if name not in offers)
        # In the order in which they came, so that the start of the prompt changes as little as it can.
        found = (latest[name] for find in finds for name in find if name in latest)
        return list((offers | {offer.name: offer for offer in found}).values())

    def _that_fit(self, names: Iterable[str]) -> dict[str, ToolOffer]:
        """The earlier names go first. One that finds no room can still be called."""
        offers: dict[str, ToolOffer] = {}
        room = self._window_characters * FOUND_SHARE
        for name in dict.fromkeys(names):
            if len(offers) == MOST_FOUND:
                break
            tool = self.get(name)
            is_direct = tool and (self.mode == "search" or tool.signature.requires_approval)
            if tool and is_direct and (size := _characters(offer := tool.offer())) <= room:
                offers[name], room = offer, room - size
        return offers

    @cached_property
    def _catalog(self) -> Catalog:
        return self._given_catalog or self._runner.tools.catalogs.current()

    @cached_property
    def _all_offers(self) -> list[ToolOffer]:
        tools = list(islice(self._all(), MAX_TOOLS + 1))
        if len(tools) > MAX_TOOLS:
            raise LimitError(
                f"A model can be offered {MAX_TOOLS} tools at once. Use the tool mode search or code."
            )
        return [tool.offer() for tool in tools]

    def _all(self) -> Iterator[OfferedTool]:
        yield from self.attached
        yield from self._besides_attached(self._tagged.tools)

    def _besides_attached(self, tools: Iterable[StoredTool]) -> Iterator[OfferedTool]:
        return (
            self._offered(one)
            for one in tools
            if one.spec.tool_name not in self._by_name and self._is_open(one)
        )

    def _offered(self, tool: StoredTool) -> OfferedTool:
        return OfferedTool(tool, authored=authored_text(tool, self._runner))

    def _is_open(self, tool: StoredTool) -> bool:
        return all(caller.persona_may_run(tool.spec) for caller in self._callers)

    def _usual_mode(self) -> ToolMode:
        count = sum(1 for _ in islice(self._all(), MAX_TOOLS + 1))
        if not FEW_TOOLS < count <= MAX_TOOLS:
            return "direct" if count <= FEW_TOOLS else "search"
        sizes = accumulate(map(_characters, self._all_offers))
        most = self._window_characters * CROWDING_SHARE
        return "search" if any(size > most for size in sizes) else "direct"

    def _own_tools(self) -> list[OfferedTool]:
        if self.mode == "direct":
            return []
        search = OfferedTool(search_tool(self._search, for_code=self.mode == "code"))
        if self.mode == "search":
            return [search]
        self._runner.sandbox.pool.expect_untrusted()
        return [search, OfferedTool(code_tool(self._for_code))]

    def _search(self, query: str, limit: int) -> list[StoredTool]:
        return self._runner.tool_search.find(self._catalog, query, self._has, limit)

    def _has(self, stored: StoredTool) -> bool:
        """A built-in or Python tool may have its name."""
        offered = self.get(stored.spec.tool_name)
        return offered is not None and isinstance(offered.tool, StoredTool) and offered.tool.id == stored.id

    def _for_code(self, name: str) -> Tool | PythonTool | None:
        offered = self.get(name)
        return offered.tool if offered and not any(offered is own for own in self._own) else None


def _by_name(tools: Iterable[OfferedTool]) -> dict[str, OfferedTool]:
    return {name: one for one in tools for name in (one.signature.model_name, one.signature.tool_name)}


def _characters(offer: ToolOffer) -> int:
    return len(offer.as_json)


def _finds_in(entries: Iterable[Entry]) -> Iterator[list[str]]:
    """Each search's hits, the best first, and each call: a provider may refuse one of an unlisted tool."""
    for use in (use for entry in entries for use in entry.tool_uses):
        yield [use.tool_name]
        if use.tool_name == SEARCH_TOOLS and use.state == "ok":
            # A result that was cut is no longer JSON, and a stored tool of that name gives what it likes.
            with suppress(ValueError, LookupError, TypeError):
                yield [str(hit["name"]) for hit in json.loads(use.result or "")["tools"]]
