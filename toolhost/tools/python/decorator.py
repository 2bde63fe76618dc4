"""`@tool` marks a function and leaves it as it was."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, overload

Function = TypeVar("Function")

_MARK = "__toolhost_tool__"


@dataclass(frozen=True, eq=False)
class Mark:
    """The signature is read when the tool is first used, once the classes that it names all exist."""

    fields: dict[str, object]
    """Fields of ToolSignature that were given."""
    returns: object
    local_names: dict[str, object]
    shapes: dict[bool, Any] = field(default_factory=dict)
    """What was read, by whether the function was bound to an object."""


@overload
def tool(function: Function, /) -> Function: ...


@overload
def tool(
    *,
    name: str | None = None,
    description: str | None = None,
    returns: object = None,
    summary: str | None = None,
    loading_message: str | None = None,
    parallel_safe: bool = False,
    requires_approval: bool = False,
) -> Callable[[Function], Function]: ...


def tool(
    function: Any = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    returns: object = None,
    summary: str | None = None,
    loading_message: str | None = None,
    parallel_safe: bool = False,
    requires_approval: bool = False,
) -> Any:
    """Makes a function or method a tool, described by its signature and docstring.

    `returns` is a type hint. The model is told of it, and every result is checked against it.
    """
    given = {
        "name": name,
        "description": description,
        "summary": summary,
        "loading_message": loading_message,
        "parallel_safe": parallel_safe,
        "requires_approval": requires_approval,
    }
    fields: dict[str, object] = {key: value for key, value in given.items() if value is not None}

    def decorate(target: Any) -> Any:
        inner = target.__func__ if isinstance(target, staticmethod | classmethod) else target
        if not callable(inner):
            raise TypeError("@tool goes on a function. Give its options by keyword, as in @tool(name=...).")
        if inspect.ismethod(inner) or inspect.isbuiltin(inner) or mark_of(inner):
            # These take no attribute, or are a tool already, which must keep its own name.
            target = inner = functools.update_wrapper(functools.partial(inner), inner)
        setattr(inner, _MARK, Mark(fields, returns, _local_names(inner)))
        return target

    return decorate if function is None else decorate(function)


def mark_of(candidate: object) -> Mark | None:
    mark = inspect.getattr_static(getattr(candidate, "__func__", candidate), _MARK, None)
    return mark if isinstance(mark, Mark) else None


def _local_names(function: object) -> dict[str, object]:
    """What postponed annotations name in the functions and classes around the definition."""
    annotations = repr(getattr(function, "__annotations__", ""))
    qualified_name = getattr(function, "__qualname__", "")
    names: dict[str, object] = {}
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if qualified_name.startswith(f"{frame.f_code.co_qualname}."):
            names = {name: value for name, value in frame.f_locals.items() if name in annotations} | names
    return names
