"""An OpenAPI tool server: one operation for each tool, for Open WebUI, Dify and GPT actions."""

import json
from importlib.metadata import version
from typing import Any, Literal

from flask import request
from pydantic import BaseModel, Field, JsonValue, RootModel

from toolhost.text import clip
from toolhost.tools.run import RunError
from toolhost.tools.spec import ToolSpec
from toolhost.web.authorization import runnable_tools
from toolhost.web.current import current_host
from toolhost.web.endpoints.access import current_key
from toolhost.web.endpoints.browsers import allow_browsers
from toolhost.web.endpoints.description import SCHEMAS, SECURITY_SCHEMES, Json
from toolhost.web.endpoints.inputs import Input
from toolhost.web.endpoints.resource import JSON, AnyObject, Resource
from toolhost.web.rest.run import NotStartedError, refusal_response, run_for

PREFIX = "/api/v1/tool-server"

resource = Resource("OpenAPI tool server", scope="tools", url_prefix=PREFIX)
resource.register_error_handler(NotStartedError, refusal_response)
resource.after_request(allow_browsers)


class DescriptionOptions(Input):
    description_limit: int | None = Field(
        default=None, ge=1, description="Cuts each tool's description. GPT actions take 300 characters."
    )


class Arguments(RootModel[Any]):
    """The tool's arguments, as an object."""


class ToolResult(BaseModel):
    """The part of a Run that a model needs."""

    status: Literal["ok", "error"]
    output: JsonValue
    custom_raw: str | None
    error: RunError | None


@resource.operation("GET /openapi.json")
def describe_tools(query: DescriptionOptions) -> AnyObject:
    """Describe the tools that this key may run"""
    specs = [tool.spec for tool in runnable_tools(current_host().tools, current_key().scopes)]
    structs: Json = {}
    paths = {f"/{spec.tool_name}": {"post": _operation(spec, query, structs)} for spec in specs}
    return AnyObject(
        {
            "openapi": "3.1.0",
            "info": {"title": "toolhost", "description": "Custom tools", "version": version("toolhost")},
            "servers": [{"url": request.url_root.rstrip("/") + PREFIX}],
            "paths": paths,
            "components": {"schemas": structs, "securitySchemes": SECURITY_SCHEMES},
            "security": [{name: []} for name in SECURITY_SCHEMES],
        }
    )


@resource.operation("POST /<tool_name>")
def call_tool(tool_name: str, body: Arguments) -> ToolResult:
    """Run a tool, with its arguments as the whole body"""
    run = run_for(current_host(), current_key().caller, tool_name, body.root, "openapi")
    return ToolResult.model_validate(run, from_attributes=True)


def _operation(spec: ToolSpec, options: DescriptionOptions, structs: Json) -> Json:
    description = spec.description_for_model or spec.summary or spec.name
    share = _with_own_root if spec.mcp else _with_shared_structs
    output = share(spec.output_schema() or {}, f"{spec.tool_name}.output.", structs)
    result = {
        "status": {"type": "string", "enum": ["ok", "error"]},
        "output": {"anyOf": [output, {"type": "null"}]} if output else {"description": "Any JSON value"},
        "custom_raw": {"type": ["string", "null"], "description": "Markdown to show as the answer."},
        "error": {"type": ["object", "null"], "properties": {"message": {"type": "string"}}},
    }
    return {
        "operationId": spec.model_name,
        "summary": spec.name,
        "description": clip(description, options.description_limit or len(description)),
        # Where a body is described, some versions of Open WebUI refuse a call with no arguments.
        **({"requestBody": _request_body(spec, structs)} if spec.parameters else {}),
        "responses": {
            "200": {
                "description": "What the tool returned, or why it failed.",
                "content": {JSON: {"schema": {"type": "object", "properties": result}}},
            }
        },
    }


def _request_body(spec: ToolSpec, structs: Json) -> Json:
    share = _with_own_root if spec.mcp else _with_shared_structs
    arguments = share(spec.input_schema(), f"{spec.tool_name}.input.", structs)
    # Dify sends null in place of an argument whose schema has neither `type` nor `anyOf`.
    for schema in () if spec.mcp else arguments["properties"].values():
        if "$ref" in schema:
            schema["type"] = "object"
        elif "type" not in schema:
            schema["anyOf"] = [{"description": "Any JSON value"}]
    return {"required": True, "content": {JSON: {"schema": arguments}}}


def _with_own_root(schema: Json, prefix: str, structs: Json) -> Json:
    """An MCP server's schema may refer to any part of itself, so all of it goes to `structs`."""
    text, name = json.dumps(schema), f"{prefix}root"
    if '"$ref": "#' not in text:
        return schema
    moved: Json = json.loads(text.replace('"$ref": "#', f'"$ref": "{SCHEMAS}{name}'))
    structs[name] = moved
    return moved


def _with_shared_structs(schema: Json, prefix: str, structs: Json) -> Json:
    """Moves recursive structs to `structs`: here a reference starts at the root of the whole document."""
    if "$defs" not in schema:
        return schema
    # Inside a description or an enum value, these quotes would be escaped.
    moved: Json = json.loads(json.dumps(schema).replace('"$ref": "#/$defs/', f'"$ref": "{SCHEMAS}{prefix}'))
    structs.update({prefix + name: struct for name, struct in moved.pop("$defs").items()})
    return moved
