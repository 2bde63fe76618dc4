"""Which built-in tools there are: ours, and those that installed packages add."""

from collections.abc import KeysView
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from toolhost.errors import NotFoundError, ToolhostError

GROUP = "toolhost.tools"
OUR_BUILTINS = {
    **dict.fromkeys(("Search", "Read", "Summarize", "ListCategories", "ListTags", "Time"), "builtin_tools"),
    "WebBrowser": "builtin_browser",
}
"""Each with its module."""


def builtin_names() -> KeysView[str]:
    return _entry_points().keys()


def load_builtin(name: str) -> object:
    """A `@tool` function, or a class with `@tool` methods that is built from the services and its options."""
    if name not in builtin_names():
        raise NotFoundError(f"No built-in tool is named {name!r}. These are: {', '.join(builtin_names())}.")
    try:
        return _entry_points()[name].load()
    except Exception as error:
        raise ToolhostError(f"The built-in tool {name} cannot be loaded: {error!r}") from error


@cache
def _entry_points() -> dict[str, EntryPoint]:
    ours = {
        name: EntryPoint(name, f"toolhost.personas.{module}:{name}", GROUP)
        for name, module in OUR_BUILTINS.items()
    }
    return ours | {entry.name: entry for entry in entry_points(group=GROUP) if entry.name not in ours}
