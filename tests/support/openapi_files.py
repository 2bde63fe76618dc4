"""Small OpenAPI files."""

import json

from toolhost.tools.from_openapi import Api, Choices, create_tools

PETS_YAML = """\
openapi: 3.0.3
info:
  title: Pet shop
  version: 1.0
servers:
  - url: https://{region}.example.com/v1
    variables:
      region: {default: eu}
security:
  - shopKey: []
paths:
  /pets/{petId}:
    parameters:
      - &id {name: petId, in: path, required: true, schema: {type: integer}}
    get:
      operationId: getPet
      summary: Read a pet's café card
      tags: [Pets]
      parameters:
        - name: country
          in: query
          schema: {type: string, enum: [NO, on, 01234, 2027-01-01]}
      responses:
        200:
          description: The pet
    delete:
      operationId: deletePet
      summary: Remove a pet
      parameters: [{<<: *id, description: Which one}]
  /photos:
    put:
      requestBody:
        content:
          image/png:
components:
  securitySchemes:
    shopKey: {type: apiKey, in: header, name: X-Shop-Key}
"""


def file_of(operation, method="post", path="/things", **root):
    """With one operation, named `act`."""
    paths = {path: {method: {"operationId": "act", **operation}}}
    servers = [{"url": "https://api.example.com"}]
    return json.dumps({"openapi": "3.1.0", "servers": servers, "paths": paths, **root}).encode()


def with_body(schema, media_type="application/json", **media):
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema, **media}}}}


def parameter(name, location="query", kind="string", **more):
    return {"name": name, "in": location, "schema": {"type": kind} if isinstance(kind, str) else kind, **more}


def make_tools(host, data, operations=("act",), **choices):
    picked = Choices(operations=operations, **choices)
    created = create_tools(Api(data), picked, host.tools, host.services.database, "test")
    return [host.tools.get(tool.tool_name).spec for tool in created]
