"""Types as JSON Schema, in the plain subset that model providers take."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import Any

from toolhost.tools.types.formats import FORMATS
from toolhost.tools.types.model import Parameter, Struct, ValueType, name_for_models, place_struct
from toolhost.tools.types.wording import sentences

Schema = dict[str, Any]

MAX_DEPTH = 32
MAX_PARTS = 5000


def input_schema(parameters: Iterable[Parameter], structs: Iterable[Struct]) -> Schema:
    writer = _SchemaWriter(structs, for_result=False)
    return writer.with_definitions(writer.object_of(parameters, depth=0))


def output_schema(declared: ValueType, structs: Iterable[Struct]) -> Schema:
    writer = _SchemaWriter(structs, for_result=True)
    return writer.with_definitions(writer.schema_of(declared, depth=0))


class _SchemaWriter:
    """Structs are written out in place, since some model servers ignore $ref. Only recursive ones need it."""

    def __init__(self, structs: Iterable[Struct], *, for_result: bool) -> None:
        self._structs = {struct.name: struct for struct in structs}
        self._recursive = _recursive_names(self._structs)
        self._for_result = for_result
        self._referenced: list[str] = []
        self._parts = 0

    def with_definitions(self, schema: Schema) -> Schema:
        # Writing one definition may add another to the list.
        definitions = {name: self._named(name, depth=0) for name in self._referenced}
        return {**schema, "$defs": definitions} if definitions else schema

    def schema_of(self, declared: ValueType, depth: int) -> Schema:
        self._parts += 1
        if depth > MAX_DEPTH or self._parts > MAX_PARTS:
            raise ValueError(f"written out, types can be {MAX_DEPTH} levels deep and have {MAX_PARTS} parts")
        schema = self._bare(declared, depth) | declared.bounds
        description = sentences(declared.description, schema.get("description", ""))
        if declared.nullable and declared.type != "json":
            schema.pop("description", None)
            schema = {"anyOf": [schema, {"type": "null"}]}
        if description:
            schema["description"] = description
        return schema

    def object_of(self, fields: Iterable[Parameter], depth: int) -> Schema:
        properties, required = {}, []
        for field in fields:
            name = field.name if self._for_result else name_for_models(field.name)
            properties[name] = self.schema_of(field, depth + 1)
            if field.default is not None and not self._for_result:
                properties[name]["default"] = deepcopy(field.default)
            if field.required:
                required.append(name)
            elif self._for_result and not field.nullable:
                properties[name] = {"anyOf": [properties[name], {"type": "null"}]}
        return {"type": "object", "properties": properties} | ({"required": required} if required else {})

    def _bare(self, declared: ValueType, depth: int) -> Schema:
        kind = declared.type
        if kind in FORMATS:
            wanted = FORMATS[kind].wanted
            return {"type": "string", "description": f"Format: {wanted}"}
        if kind == "json":
            return {"description": "Any JSON value"}
        if kind == "array":
            # Any item passes where no type is declared, but providers refuse an array that names none.
            untyped = {} if self._for_result else {"type": "string"}
            items = declared.items
            return {"type": "array", "items": self.schema_of(items, depth + 1) if items else untyped}
        if kind == "place":
            return self._bare(place_struct(), depth)
        if declared.struct is not None:
            return self._reference(declared.struct, depth)
        if kind == "struct":
            others = declared.items
            extra = {"additionalProperties": self.schema_of(others, depth + 1)} if others else {}
            return self.object_of(declared.fields, depth) | extra
        choices = {"enum": list(declared.enum)} if declared.enum else {}
        return {"type": "string" if kind == "enum" else kind, **choices}

    def _reference(self, name: str, depth: int) -> Schema:
        # The root of a result stays an object, which MCP asks for.
        if name not in self._recursive or depth == 0:
            return self._named(name, depth)
        if name not in self._referenced:
            self._referenced.append(name)
        return {"$ref": f"#/$defs/{name}"}

    def _named(self, name: str, depth: int) -> Schema:
        struct = self._structs[name]
        described = {"description": struct.description} if struct.description else {}
        return self.object_of(struct.fields, depth) | described


def _recursive_names(structs: Mapping[str, Struct]) -> set[str]:
    reach = {
        name: {part.struct for field in struct.fields for part in field.parts() if part.struct}
        for name, struct in structs.items()
    }
    for between, beyond in reach.items():
        for reached in reach.values():
            if between in reached:
                reached |= beyond
    return {name for name, reached in reach.items() if name in reached}
