"""The OpenAPI description of the routes, from the types that each operation declares."""

import re
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from toolhost.web.endpoints.errors import OPENAI_PREFIX, Error, OpenAIError
from toolhost.web.endpoints.resource import JSON, Operation, Resource

Json = dict[str, Any]
SchemaOf = Callable[[object, JsonSchemaMode], Json]

SCHEMAS = "#/components/schemas/"
SECURITY_SCHEMES = {"apiKey": {"type": "http", "scheme": "bearer"}}
_ERRORS = {
    "4XX": "The request is refused. `error.code` says why.",
    "5XX": "The server, or one that it depends on, cannot answer.",
}
_PATH_PARAMETER = re.compile(r"<(?:(\w+):)?(\w+)>")
_HEALTH = {
    "operationId": "healthz",
    "summary": "Whether the server is alive",
    "tags": ["Health"],
    "parameters": [],
    "responses": {"200": {"description": "It is.", "content": {JSON: {"schema": {"type": "object"}}}}},
}


class _ReadableNames(GenerateJsonSchema):
    def normalize_name(self, name: str) -> str:
        """Client generators make class names of these: Page[Secret] becomes SecretPage."""
        return super().normalize_name(re.sub(r"(\w+)\[(\w+)\]", r"\2\1", name))


def describe(resources: Sequence[Resource]) -> Json:
    """It names no server, so that it is right at whichever address it is read."""
    schema_of, definitions = _schemas([each for resource in resources for each in resource.operations])
    paths: dict[str, Json] = {"/healthz": {"get": _HEALTH}}
    for resource in resources:
        for operation in resource.operations:
            path = _PATH_PARAMETER.sub(r"{\2}", operation.rule)
            error = schema_of(OpenAIError if path.startswith(OPENAI_PREFIX) else Error, "serialization")
            entry = {"tags": [resource.title], **_entry(operation, schema_of, error)}
            paths.setdefault(path, {})[operation.method.lower()] = entry
    return {
        "openapi": "3.1.0",
        "info": {"title": "toolhost", "version": version("toolhost")},
        "tags": [{"name": title} for title in ("Health", *(resource.title for resource in resources))],
        "paths": paths,
        "components": {"schemas": definitions, "securitySchemes": SECURITY_SCHEMES},
    }


def _schemas(operations: Sequence[Operation]) -> tuple[SchemaOf, Json]:
    """All in one go, so that a model which several operations use is written once."""
    wanted: list[tuple[Any, JsonSchemaMode]] = [(Error, "serialization"), (OpenAIError, "serialization")]
    for operation in operations:
        wanted += [(operation.body, "validation")]
        wanted += [(operation.answer, "serialization"), (operation.events, "serialization")]
    adapters = [(kind, mode, TypeAdapter(kind)) for kind, mode in dict.fromkeys(wanted) if kind]
    schemas, shared = TypeAdapter.json_schemas(
        adapters, ref_template=SCHEMAS + "{model}", schema_generator=_ReadableNames
    )
    return lambda kind, mode: schemas[kind, mode], shared["$defs"]


def _entry(operation: Operation, schema_of: SchemaOf, error: Json) -> Json:
    summary, _, description = operation.docstring.partition("\n")
    entry: Json = {"operationId": operation.id, "summary": summary}
    if description:
        entry["description"] = description.strip()
    entry["security"] = [{"apiKey": [scope]} for scope in operation.scopes]
    entry["parameters"] = [
        {
            "name": name,
            "in": "path",
            "required": True,
            "schema": {"type": "integer" if kind == "int" else "string"},
        }
        for kind, name in _PATH_PARAMETER.findall(operation.rule)
    ]
    entry["parameters"] += _query_parameters(operation.query) if operation.query else []
    entry["parameters"] += [
        {"name": name, "in": "header", "description": description, "schema": {"type": "string"}}
        for name, description in operation.headers.items()
    ]
    if operation.body is bytes:
        file = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
        entry["requestBody"] = {"required": True, "content": file}
    elif operation.body:
        body = {JSON: {"schema": schema_of(operation.body, "validation")}}
        entry["requestBody"] = {"required": True, "content": body}

    entry["responses"] = _responses(operation, schema_of, error)
    return entry


def _responses(operation: Operation, schema_of: SchemaOf, error: Json) -> Json:
    if operation.answer is None and operation.status != 204:
        return {"default": {"description": "A file, or what the protocol defines."}}
    content = {JSON: {"schema": schema_of(operation.answer, "serialization")}} if operation.answer else {}
    if operation.events:
        data = {"contentMediaType": JSON, "contentSchema": schema_of(operation.events, "serialization")}
        event = {"type": "object", "properties": {"data": {"type": "string", **data}}}
        content["text/event-stream"] = {"schema": event}
    return {
        str(operation.status): {"description": "Done.", **({"content": content} if content else {})},
        **{
            status: {"description": description, "content": {JSON: {"schema": error}}}
            for status, description in _ERRORS.items()
        },
    }


def _query_parameters(model: type[BaseModel]) -> list[Json]:
    schema = model.model_json_schema()
    parameters = []
    for name, field in schema["properties"].items():
        # A query has no null: a parameter is left out instead.
        value = field["anyOf"][0] if "anyOf" in field else field
        required = name in schema.get("required", ())
        description = field.get("description", "")
        parameters.append(
            {"name": name, "in": "query", "required": required, "description": description, "schema": value}
        )
    return parameters
