"""The arguments that an MCP server gets."""

from collections.abc import Iterable, Mapping
from typing import Any

from toolhost.tools.types.model import Parameter
from toolhost.tools.types.scalars import CONVERTERS, parse_json


def for_server(
    parameters: Iterable[Parameter], given: Mapping[str, Any], checked: Mapping[str, Any]
) -> dict[str, Any]:
    """Our types say less than its schema, so what they do not know stays, and no default is filled in.

    Only a model's usual slips are mended: "1" for 1, JSON text for a list, null for what it leaves out.
    """
    declared = {parameter.name: parameter for parameter in parameters}
    arguments = {}
    for name, value in given.items():
        parameter = declared.get(name)
        if parameter is None or parameter.type == "json":
            arguments[name] = value
        elif name not in checked or (value is None and not parameter.nullable):
            continue
        elif parameter.type in CONVERTERS or not isinstance(value, str | list | dict):
            arguments[name] = checked[name]
        else:
            arguments[name] = _structure(value, checked[name])
    return arguments


def _structure(value: object, checked: object) -> object:
    try:
        read = parse_json(value) if isinstance(value, str) else value
    except ValueError:
        return checked
    return read if type(read) is type(checked) else checked
