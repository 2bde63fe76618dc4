"""A tool's signature in TypeScript, for a model that writes code and for the editor."""

import json
import re
from collections.abc import Iterable

from toolhost.tools.signature import ToolSignature
from toolhost.tools.types.formats import FORMATS
from toolhost.tools.types.model import Parameter, ValueType, place_struct
from toolhost.tools.types.wording import sentences

_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*", re.ASCII)
_SCALARS = {"integer": "number", "number": "number", "boolean": "boolean", "json": "any"}


def method_of(signature: ToolSignature, name: str | None = None) -> str:
    """Such as `/** Adds. */ add(params: { a: number }): Promise<number>;`: a member of `tools`."""
    writer = _Writer(signature)
    is_needed = any(parameter.required for parameter in signature.parameters)
    params = f"params{'' if is_needed else '?'}: {writer.fields(signature.parameters)}"
    returns = writer.type_of(signature.returns) if signature.returns else "any"
    told = sentences(signature.description, signature.returns.description if signature.returns else "")
    return f"{_comment(told)}{_key(name or signature.tool_name)}({params}): Promise<{returns}>;"


def params_of(signature: ToolSignature) -> str:
    """The type of the argument of `invoke`, in which defaults are filled in."""
    return _Writer(signature, fills_defaults=True).fields(signature.parameters)


class _Writer:
    def __init__(self, signature: ToolSignature, *, fills_defaults: bool = False) -> None:
        self._fills_defaults = fills_defaults
        self._structs = {struct.name: struct for struct in signature.structs}
        self._open: list[str] = []

    def type_of(self, declared: ValueType) -> str:
        return self._bare(declared) + (" | null" if declared.nullable else "")

    def fields(self, fields: Iterable[Parameter], others: ValueType | None = None) -> str:
        members = [self._member(field) for field in fields]
        if others is not None:
            # The declared fields must fit an index signature too.
            members.append(f"[key: string]: {'any' if members else self.type_of(others)}")
        return f"{{ {'; '.join(members)} }}" if members else "{}"

    def _member(self, field: Parameter) -> str:
        is_filled_in = self._fills_defaults and field.default is not None and field.apply_default
        key = _key(field.name) + ("" if field.required or is_filled_in else "?")
        return f"{_comment(_help(field))}{key}: {self.type_of(field)}"

    def _bare(self, declared: ValueType) -> str:
        if declared.type == "array":
            return f"Array<{self.type_of(declared.items) if declared.items else 'any'}>"
        if declared.enum is not None:
            return " | ".join(json.dumps(value, ensure_ascii=False) for value in declared.enum)
        if declared.type == "place":
            return self._bare(place_struct())
        if declared.struct is not None:
            return self._struct(declared.struct)
        if declared.type == "struct":
            return self.fields(declared.fields, declared.items)
        return _SCALARS.get(declared.type, "string")

    def _struct(self, name: str) -> str:
        """Written out in place, since two tools may each have a struct of one name."""
        if name in self._open:
            return f"any /* {name} again */"
        self._open.append(name)
        written = self.fields(self._structs[name].fields)
        self._open.pop()
        return written


def _help(field: Parameter) -> str:
    return sentences(field.description, FORMATS[field.type].wanted if field.type in FORMATS else "")


def _comment(text: str) -> str:
    return f"/** {' '.join(text.split()).replace('*/', '* /')} */ " if text.strip() else ""


def _key(name: str) -> str:
    return name if _IDENTIFIER.fullmatch(name) and name != "new" else json.dumps(name)
