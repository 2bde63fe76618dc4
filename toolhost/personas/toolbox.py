"""Stored, built-in and Python tools behind one interface."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, cast
from weakref import finalize

from pydantic import BaseModel

from toolhost.accounts.caller import Caller
from toolhost.errors import InvalidError, ScriptSyntaxError, ToolhostError
from toolhost.models.messages import ToolOffer
from toolhost.modules.program import LIBRARY_PREFIX
from toolhost.personas.builtin_catalog import builtin_names, load_builtin
from toolhost.personas.options import Tools
from toolhost.personas.provenance import ApprovalRule
from toolhost.personas.spec import AttachedTool
from toolhost.services import Services
from toolhost.tools.python import PythonTool, collect_tools
from toolhost.tools.python.awaiting import awaited
from toolhost.tools.python.decorator import mark_of
from toolhost.tools.run import Run, RunOptions
from toolhost.tools.runner import Runner
from toolhost.tools.signature import ToolSignature
from toolhost.tools.spec import Tool

_offers: dict[int, ToolOffer] = {}
"""By the id of a signature that is still alive. Hashing one would take as long as writing its schema."""


class Builtin(BaseModel):
    name: str
    description: str


@dataclass(frozen=True)
class OfferedTool:
    tool: Tool | PythonTool
    forced: bool = False
    authored: str = ""
    """Its script with its libraries, from `Toolbox.gather`."""
    approval_rule: ApprovalRule | None = None
    """Spares some of a turn's direct calls the approval that its signature asks for."""

    @property
    def signature(self) -> ToolSignature:
        return self.tool.signature

    def is_open_to(self, caller: Caller) -> bool:
        """Built-in and Python tools have no grants."""
        return not isinstance(self.tool, Tool) or caller.persona_may_run(self.tool.spec)

    def offer(self) -> ToolOffer:
        """It is shared between turns, so its schema must not be changed."""
        signature = self.signature
        if (offer := _offers.get(id(signature))) is None:
            offer = ToolOffer(signature.model_name, signature.description_for_model, signature.input_schema())
            _offers[id(signature)] = offer
            finalize(signature, _offers.pop, id(signature), None)
        return offer

    @property
    def may_read_files(self) -> bool:
        return not isinstance(self.tool, Tool) or any(map(self.mentions, ("upload", "import", "tools.")))

    def mentions(self, name: str) -> bool:
        """A look at a script's text spares work that it cannot need."""
        return name in self.authored


class Toolbox:
    def __init__(
        self, services: Services, find: Callable[[Sequence[str]], Sequence[Tool]], runner: Runner
    ) -> None:
        self._services = services
        self._find = find
        self.runner = runner

    def builtins(self) -> list[Builtin]:
        """For a picker. One that cannot be loaded says so."""
        return [Builtin(name=name, description=self._description_of(name)) for name in builtin_names()]

    def gather(self, items: Iterable[object]) -> list[OfferedTool]:
        """Leaves out disabled tools, and a built-in one whose name another tool has."""
        own: dict[str, OfferedTool] = {}
        builtin: list[OfferedTool] = []
        ordered: list[OfferedTool] = []
        items = [AttachedTool.model_validate(item) if isinstance(item, str) else item for item in items]
        names = [item.name for item in items if isinstance(item, AttachedTool) and not item.builtin]
        stored = dict(zip(names, self._find(names), strict=True)) if names else {}
        for item in items:
            for offered in self._resolve(item, stored):
                ordered.append(offered)
                if isinstance(item, AttachedTool) and item.builtin:
                    builtin.append(offered)
                elif own.setdefault(offered.signature.model_name, offered) is not offered:
                    raise InvalidError(f"Two tools are named {offered.signature.tool_name}.")
        for offered in builtin:
            own.setdefault(offered.signature.model_name, offered)
        return [offered for offered in ordered if own[offered.signature.model_name] is offered]

    def run(self, offered: OfferedTool, arguments: str, options: RunOptions) -> Run:
        return self.runner.run_any(offered.tool, arguments, options)

    def _resolve(self, item: object, stored: Mapping[str, Tool]) -> Iterator[OfferedTool]:
        forced = isinstance(item, AttachedTool) and item.forced
        rule: ApprovalRule | None = None
        if isinstance(item, AttachedTool):
            item = self._built(item) if item.builtin else stored[item.name]
            rule = getattr(item, "approval_rule", None)
        if not isinstance(item, Tool):
            for tool in collect_tools([item]):
                yield OfferedTool(_with_approval(tool) if rule else tool, forced, approval_rule=rule)
        elif item.enabled:
            yield OfferedTool(item, forced, authored_text(item, self.runner))

    def _built(self, attached: AttachedTool) -> object:
        loaded = load_builtin(attached.name)
        return loaded(self._services, attached.options) if isinstance(loaded, type) else loaded

    def _description_of(self, name: str) -> str:
        try:
            return " ".join(offered.signature.description for offered in self.gather([name]))
        except ToolhostError as error:
            return str(error)


def _with_approval(tool: PythonTool) -> PythonTool:
    return replace(tool, signature=tool.signature.changed(requires_approval=True, approver="asker"))


def authored_text(tool: Tool, runner: Runner) -> str:
    """A script that cannot be loaded says so when it runs."""
    if LIBRARY_PREFIX in tool.spec.script:
        with suppress(ScriptSyntaxError):
            return runner.program_of(tool).authored
    return tool.spec.script


def listed(tools: Tools) -> list[object]:
    """One tool, or one object with tools, may stand for a list of it."""
    if tools is None:
        return []
    is_pair = isinstance(tools, tuple) and len(tools) == 2 and isinstance(tools[0], Mapping | ToolSignature)
    return list(tools) if isinstance(tools, list | tuple | set | Iterator) and not is_pair else [tools]


def chosen(tools: Tools, message: str, conversation_id: str) -> list[object]:
    is_provider = callable(tools) and not isinstance(tools, type) and not mark_of(tools)
    return listed(awaited(cast(Any, tools)(message, conversation_id)) if is_provider else tools)
