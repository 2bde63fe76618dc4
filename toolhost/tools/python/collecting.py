"""Turns what a caller passes as `tools` into PythonTools."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from toolhost.errors import InvalidError
from toolhost.tools.python.decorator import Mark, mark_of
from toolhost.tools.python.functions import FunctionShape
from toolhost.tools.python.runtime import PythonTool
from toolhost.tools.signature import ToolSignature
from toolhost.validation import invalid_input


def collect_tools(items: Iterable[object]) -> list[PythonTool]:
    """Takes decorated functions, objects with decorated methods, PythonTools and (spec, executor) pairs."""
    tools = [found for item in items for found in _tools_of(item)]
    for name, count in Counter(found.signature.tool_name for found in tools).items():
        if count > 1:
            raise InvalidError(f"{count} tools are named {name}. Rename one with @tool(name=...).")
    return tools


def _tools_of(item: Any) -> list[PythonTool]:
    if isinstance(item, PythonTool):
        return [item]
    if mark := mark_of(item):
        return [_from_function(item, mark)]
    if isinstance(item, tuple) and len(item) == 2 and callable(item[1]):
        return [_from_pair(*item)]
    if methods := list(_from_methods(item)):
        return methods
    raise InvalidError(
        f"{getattr(item, '__name__', type(item).__name__)} is not a tool. Pass a function decorated with "
        "@tool, an object with such methods, or a (spec, executor) pair."
    )


def _from_function(function: Callable[..., object], mark: Mark) -> PythonTool:
    bound = inspect.ismethod(function)
    if bound not in mark.shapes:
        mark.shapes[bound] = FunctionShape(function, mark)
    shape = mark.shapes[bound]
    return PythonTool(shape.signature, partial(shape.call, function))


def _from_methods(owner: object) -> Iterator[PythonTool]:
    """In the order of their definitions. No property is evaluated on the way."""
    classes = (owner if isinstance(owner, type) else type(owner)).__mro__
    for name in dict.fromkeys(name for kind in reversed(classes) for name in vars(kind)):
        if mark := mark_of(inspect.getattr_static(owner, name)):
            yield _from_function(getattr(owner, name), mark)


def _from_pair(spec: ToolSignature | Mapping[str, object], executor: Callable[..., object]) -> PythonTool:
    """The executor takes the arguments as a dict, and the ToolContext if it has a second parameter."""
    with invalid_input("The spec of a (spec, executor) pair"):
        signature = ToolSignature.model_validate(spec)
    try:
        inspect.signature(executor).bind({}, None)
    except (TypeError, ValueError):
        return PythonTool(signature, lambda arguments, _context: executor(arguments))
    return PythonTool(signature, executor)
