"""All that an API key reaches today, for the admin who judges it."""

from pydantic import BaseModel, Field

from toolhost.accounts.scopes import Scopes
from toolhost.host import Toolhost


class ReachedTool(BaseModel):
    name: str
    builtin: bool = False
    direct: bool = Field(default=False, description="The key may run it without a persona.")
    personas: list[str] = Field(default=[], description="The personas that may run it for this key.")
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


def access_of(host: Toolhost, scopes: Scopes) -> KeyAccess:
    personas = [each.spec for each in host.personas.store.enabled() if scopes.may_chat(each.spec.name)]
    attached: dict[tuple[bool, str], list[str]] = {}
    for persona in personas:
        for tool in persona.tools:
            attached.setdefault((bool(tool.builtin), tool.name), []).append(persona.name)
        for tagged in host.tools.catalogs.current().tagged(persona.tool_tags).tools:
            if persona.name not in (names := attached.setdefault((False, tagged.spec.tool_name), [])):
                names.append(persona.name)
    stored = [
        ReachedTool(
            name=spec.tool_name,
            direct=scopes.may_run(spec),
            personas=attached.get((False, spec.tool_name), []) if scopes.persona_may_run(spec) else [],
            grants=spec.grants,
        )
        for spec in (tool.spec for tool in host.tools.enabled())
    ]
    builtins = [
        ReachedTool(name=name, builtin=True, personas=names)
        for (builtin, name), names in sorted(attached.items())
        if builtin
    ]
    reached = {tool.name: tool for tool in stored if tool.direct or tool.personas}
    for name, aliases in host.tools.unbound_aliases(reached).items():
        reached[name].unbound_aliases = aliases
    for name, connections in host.tools.unready_connections(reached).items():
        reached[name].unready_connections = [*connections]
    tools = [*reached.values(), *builtins]
    return KeyAccess(everything=scopes.admin, personas=[persona.name for persona in personas], tools=tools)
