"""The personas and tools that an API key or a person can use today."""

from contextlib import suppress

from pydantic import BaseModel, Field

from toolhost.accounts.caller import Caller
from toolhost.errors import NotFoundError
from toolhost.host import Toolhost
from toolhost.personas.spec import Persona
from toolhost.tools.catalog import Catalog


class ReachedTool(BaseModel):
    name: str
    builtin: bool = False
    direct: bool = Field(default=False, description="The key may run it without a persona.")
    personas: list[str] = Field(
        default=[], description="The personas that may run it for this key, also through another tool."
    )
    grants: tuple[str, ...] = ()
    unbound_aliases: list[str] = Field(default=[], description="Its calls fail until each has a secret.")
    unready_connections: list[str] = Field(
        default=[], description="Aliases whose connection is not bound, not connected or revoked."
    )


class KeyAccess(BaseModel):
    """What is disabled is left out."""

    everything: bool = Field(description="It has the admin scope, and so can reach what is not listed too.")
    personas: list[str]
    tools: list[ReachedTool]


def access_of(host: Toolhost, caller: Caller) -> KeyAccess:
    scopes = caller.scopes
    personas = [each.spec for each in host.personas.store.enabled() if scopes.may_chat(each.spec.name)]
    catalog = host.tools.catalogs.current()
    stored = {
        spec.tool_name: ReachedTool(name=spec.tool_name, direct=scopes.may_run(spec), grants=spec.grants)
        for spec in (tool.spec for tool in catalog.tools)
    }
    builtins: dict[str, ReachedTool] = {}
    for persona in personas:
        for name in _stored_tools_of(host, catalog, caller, persona):
            stored[name].personas.append(persona.name)
        for name in (tool.name for tool in persona.tools if tool.builtin):
            builtins.setdefault(name, ReachedTool(name=name, builtin=True)).personas.append(persona.name)
    reached = {name: tool for name, tool in stored.items() if tool.direct or tool.personas}
    for name, aliases in host.tools.unbound_aliases(reached).items():
        reached[name].unbound_aliases = aliases
    for name, connections in host.tools.unready_connections(reached).items():
        reached[name].unready_connections = [*connections]
    tools = [*reached.values(), *(builtins[name] for name in sorted(builtins))]
    return KeyAccess(everything=scopes.admin, personas=[persona.name for persona in personas], tools=tools)


def _stored_tools_of(host: Toolhost, catalog: Catalog, caller: Caller, persona: Persona) -> set[str]:
    """Those that it has, by name or by a tag, and those that these call in turn."""
    waiting = [tool.name for tool in persona.tools if not tool.builtin]
    waiting += [tool.spec.tool_name for tool in catalog.tagged(persona.tool_tags).tools]
    found: set[str] = set()
    while waiting:
        tool = catalog.by_name.get(name := waiting.pop())
        if name in found or tool is None or not caller.persona_may_run(tool.spec):
            continue
        found.add(name)
        for used in tool.spec.uses:
            with suppress(NotFoundError):
                called = host.tools.used_by(tool.id, used).spec
                # One that needs approval can only be called directly.
                waiting += [] if called.requires_approval else [called.tool_name]
    return found
