"""Kinds of option that several commands take."""

from collections.abc import Callable, Mapping

import click

from toolhost.host import Toolhost
from toolhost.vault.vault import ToolAlias

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


def together(*options: Decorator) -> Decorator:
    """One decorator that adds the options in this order."""

    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def given(options: Mapping[str, object]) -> dict[str, object]:
    """Without those that were left out, for which click passes None or an empty tuple."""
    return {name: value for name, value in options.items() if value not in (None, ())}


def without_empty(settings: Mapping[str, object]) -> dict[str, object]:
    """An option that is given as '' takes its setting back to the default."""
    return {name: value for name, value in settings.items() if value not in ("", ("",))}


class ToolAndAlias(click.ParamType[tuple[str, str]]):
    name = "TOOL:ALIAS"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[str, str]:
        tool_name, _, alias = value.partition(":")
        if not (tool_name and alias):
            self.fail("Write it as TOOL:ALIAS, such as order_status:shop_key.", param, ctx)
        return tool_name, alias


def alias_of(host: Toolhost, target: tuple[str, str]) -> ToolAlias:
    tool_name, alias = target
    return ToolAlias(host.tools.get(tool_name).id, alias)
