"""Tools and personas as one API key sees them. One that it may not use seems not to exist."""

from contextlib import suppress

from toolhost.accounts.caller import Caller
from toolhost.accounts.scopes import Scopes
from toolhost.context import Context
from toolhost.errors import NotFoundError
from toolhost.personas.options import ChatOptions
from toolhost.personas.spec import Persona
from toolhost.personas.store import PersonaStore
from toolhost.personas.transcript import ChatSource
from toolhost.text import clip
from toolhost.tools.run import RunOptions, Source
from toolhost.tools.spec import StoredTool
from toolhost.tools.store import ToolStore


def runnable_tools(store: ToolStore, scopes: Scopes) -> list[StoredTool]:
    return [tool for tool in store.enabled() if scopes.may_run(tool.spec)]


def runnable_tool(store: ToolStore, scopes: Scopes, tool_name: str) -> StoredTool:
    with suppress(NotFoundError):
        tool = store.get(tool_name)
        if tool.enabled and scopes.may_run(tool.spec):
            return tool
    raise not_for_this_key(tool_name)


def tool_named(store: ToolStore, scopes: Scopes, name: str) -> StoredTool | None:
    """As a model names it, which for a very long name is an alias."""
    with suppress(NotFoundError):
        return runnable_tool(store, scopes, name)
    tool = store.catalogs.current().by_name.get(name)
    return tool if tool and scopes.may_run(tool.spec) else None


def not_for_this_key(tool_name: str) -> NotFoundError:
    return NotFoundError(
        f"There is no enabled tool {clip(tool_name, 100)!r} that this key may run. "
        "A tool with a grant or with approval runs only for a key that lists it by name."
    )


def run_options(caller: Caller, source: Source, context: Context | None = None) -> RunOptions:
    if context is None:
        return RunOptions(source, caller=caller)
    caller.scopes.check_context(context)
    return RunOptions(source, context=context, caller=caller)


def open_personas(store: PersonaStore, scopes: Scopes) -> list[Persona]:
    return [persona.spec for persona in store.enabled() if scopes.may_chat(persona.spec.name)]


def open_persona(store: PersonaStore, scopes: Scopes, name: str) -> Persona:
    persona = store.find(name)
    if persona and persona.spec.enabled and scopes.may_chat(persona.spec.name):
        return persona.spec
    raise NotFoundError(f"There is no enabled persona {clip(name, 100)!r} that this key may chat with.")


def chat_options(caller: Caller, source: ChatSource, context: Context) -> ChatOptions:
    caller.scopes.check_context(context)
    return ChatOptions(source, context, caller=caller)
