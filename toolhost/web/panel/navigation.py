from dataclasses import dataclass
from typing import Any

from flask import request, url_for

from toolhost.modules.program import LIBRARY_PREFIX
from toolhost.web.panel.access import may_open

_GROUPS = (
    {
        "tools": "Tools",
        "libraries": "Libraries",
        "packages": "Packages",
        "personas": "Personas",
        "automations": "Automations",
    },
    {
        "runs": "Runs",
        "conversations": "Conversations",
        "uploads": "Uploads",
        "usage": "Usage",
        "logs": "Logs",
    },
    {
        "secrets": "Secrets",
        "variables": "Variables",
        "connections": "Connections",
        "models": "Models",
        "members": "Members",
        "keys": "API keys",
        "mcp_clients": "MCP clients",
        "forum": "Forum",
        "settings": "Settings",
    },
)


@dataclass(frozen=True)
class Entry:
    name: str
    label: str
    url: str

    @property
    def is_current(self) -> bool:
        return f"{request.script_root}{request.path}/".startswith(f"{self.url.rstrip('/')}/")


def library_url(specifier: str, **place: Any) -> str:
    """`place` may hold a version, a line and a column."""
    return url_for("panel.libraries.by_name", name=specifier.removeprefix(LIBRARY_PREFIX), **place)


def navigation() -> list[list[Entry]]:
    """An entry leads to the `index` view of the blueprint of its name."""
    groups = [
        [
            Entry(name, label, url_for(f"panel.{name}.index"))
            for name, label in group.items()
            if may_open(f"panel.{name}.index")
        ]
        for group in _GROUPS
    ]
    return [group for group in groups if group]
