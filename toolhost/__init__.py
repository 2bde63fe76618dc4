"""Write JavaScript tools for language models and run them in a V8 sandbox with hard limits."""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from toolhost.context import Context as Context
    from toolhost.errors import ToolhostError as ToolhostError
    from toolhost.host import Toolhost as Toolhost
    from toolhost.limits import Limits as Limits
    from toolhost.personas.spec import Persona as Persona
    from toolhost.tools.python import ToolContext as ToolContext
    from toolhost.tools.python import tool as tool
    from toolhost.tools.run import Run as Run
    from toolhost.tools.signature import ToolSignature as ToolSignature
    from toolhost.tools.spec import ToolSpec as ToolSpec

# Loaded on first use: sandbox workers and the CLI import this package and must stay small and quick.
_HOMES = {
    "Context": "context",
    "Limits": "limits",
    "Persona": "personas.spec",
    "Run": "tools.run",
    "ToolContext": "tools.python",
    "ToolSignature": "tools.signature",
    "ToolSpec": "tools.spec",
    "Toolhost": "host",
    "ToolhostError": "errors",
    "tool": "tools.python",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'toolhost' has no attribute {name!r}")
    return getattr(import_module(f"toolhost.{_HOMES[name]}"), name)
