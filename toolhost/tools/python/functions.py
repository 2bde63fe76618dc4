"""Reads a decorated function's signature, and calls it with the instances that it asks for."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, get_args, get_type_hints

from docstring_parser import parse as parse_docstring
from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from toolhost.errors import ArgumentsError, InvalidError
from toolhost.tools.python.decorator import Mark
from toolhost.tools.python.hints import HintReader, Member, is_struct, members_of, sole_type
from toolhost.tools.python.runtime import ToolContext
from toolhost.tools.signature import ToolSignature
from toolhost.tools.types.model import Parameter  # noqa: F401 (pydantic looks it up here for `Fields`)
from toolhost.validation import describe, invalid_input


class _FunctionSignature(ToolSignature):
    # Pydantic does, after the validators that may first trim or convert a value.
    checks_bounds: ClassVar[bool] = False


class FunctionShape:
    """The same for a method of every instance, so it holds no function itself."""

    def __init__(self, function: Callable[..., object], mark: Mark) -> None:
        name = getattr(function, "__name__", type(function).__name__)
        try:
            with invalid_input("its declaration"):
                self._read(function, mark, name)
        except (InvalidError, NameError, PydanticUserError) as error:
            raise InvalidError(f"@tool {name}: {error}") from None

    def _read(self, function: Callable[..., object], mark: Mark, name: str) -> None:
        doc = parse_docstring(inspect.getdoc(function) or "")
        described = {entry.arg_name: entry.description or "" for entry in doc.params}
        hints = get_type_hints(inspect.unwrap(function), localns=mark.local_names, include_extras=True)
        self._parameters = [
            parameter
            for parameter in inspect.signature(function).parameters.values()
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        ]
        members = [
            _member(parameter, hints, described.get(parameter.name, ""))
            for parameter in self._parameters
            if sole_type(hints.get(parameter.name)) is not ToolContext
        ]
        reader = HintReader()
        declared = {
            "name": name,
            "description": (doc.description or "").strip(),
            "parameters": [reader.field(member) for member in members],
            "returns": mark.returns
            and reader.type_of(mark.returns, (doc.returns and doc.returns.description) or ""),
        }
        self.signature = _FunctionSignature.model_validate(
            {**declared, "structs": reader.structs, **mark.fields}
        )
        self._adapters = {member.name: (member.hint, TypeAdapter(member.hint)) for member in members}

    def call(
        self, function: Callable[..., object], arguments: dict[str, Any], context: ToolContext
    ) -> object:
        values = {
            parameter.name: self._value(parameter, arguments, context) for parameter in self._parameters
        }
        by_position = [values.pop(p.name) for p in self._parameters if p.kind is p.POSITIONAL_ONLY]
        return function(*by_position, **values)

    def _value(self, parameter: inspect.Parameter, arguments: dict[str, Any], context: ToolContext) -> object:
        name, default = parameter.name, parameter.default
        if name not in self._adapters:
            return context
        if name not in arguments:
            if isinstance(default, FieldInfo):
                return None if default.is_required() else default.get_default(call_default_factory=True)
            return None if default is parameter.empty else default
        hint, adapter = self._adapters[name]
        try:
            return adapter.validate_python(_with_nones(hint, arguments[name]), strict=False)
        except ValidationError as error:
            raise ArgumentsError(f"Invalid arguments: {name}: {describe(error)}") from None


def _member(parameter: inspect.Parameter, hints: Mapping[str, Any], description: str) -> Member:
    name, default = parameter.name, parameter.default
    if name in ("self", "cls"):
        raise InvalidError("it is a method, so pass an instance of its class")
    hint = hints.get(name, type(default) if isinstance(default, str | int | float) else Any)
    if isinstance(default, FieldInfo):
        return Member(
            name,
            Annotated[hint, default],
            not default.is_required(),
            description,
            default.default is None,
            default.default,
        )
    return Member(name, hint, default is not parameter.empty, description, default is None, default)


def _with_nones(hint: Any, value: object) -> object:
    """A field that takes None is optional for the model, but without a default its class still wants it."""
    if not isinstance(value, list | dict):
        return value
    kind = sole_type(hint)
    inner = [argument for argument in get_args(kind) if argument is not Ellipsis] or [Any]
    if isinstance(value, list):
        return [_with_nones(inner[0], item) for item in value]
    if not is_struct(kind):
        return {key: _with_nones(inner[-1], item) for key, item in value.items()}
    return value | {
        member.name: _with_nones(member.hint, value.get(member.name))
        for member in members_of(kind)
        if member.name in value or (member.takes_none and not member.has_default)
    }
