"""Stored tools and their versions."""

from pydantic import BaseModel, Field

from toolhost.admin import tools
from toolhost.db.paging import Page
from toolhost.db.versions import VersionListing
from toolhost.tools.presets import PRESETS, Preset
from toolhost.tools.saved_tests import SuiteResult
from toolhost.tools.spec import StoredTool, ToolSpec
from toolhost.tools.store import ToolListing, ToolVersion
from toolhost.tools.types.schema import Schema
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.conditions import IF_MATCH, base_version, tagged
from toolhost.web.endpoints.inputs import Edit, Input, Paging, Search
from toolhost.web.endpoints.resource import Resource

resource = Resource("Tools")


class ToolRecord(BaseModel):
    id: int
    version: int
    enabled: bool
    spec: ToolSpec
    secret_bindings: dict[str, str] = Field(description="The name of the secret behind each bound alias.")


class SavedTool(ToolRecord):
    tests: SuiteResult = Field(description="The saved tests on this version. A failure does not stop a save.")


class ToolSchema(BaseModel):
    name: str
    description: str
    input_schema: Schema
    output_schema: Schema | None


class ToolEdit(Edit):
    spec: ToolSpec


class ToolSwitch(Input):
    enabled: bool


class SecretBindings(Input):
    secret_bindings: dict[str, str] = Field(max_length=100, description="Aliases and the names of secrets.")


@resource.operation("GET /tools")
def list_tools(query: Search) -> Page[ToolListing]:
    """List the tools, by tool_name"""
    return current_host().tools.list(**dict(query))


@resource.operation("POST /tools", status=201)
def create_tool(body: ToolSpec) -> ToolRecord:
    """Create a tool"""
    return _record(tools.save(current_host(), current_caller(), body))


@resource.operation("GET /tools/<tool_name>")
def get_tool(tool_name: str) -> ToolRecord:
    """Read a tool"""
    return _record(current_host().tools.get(tool_name))


@resource.operation("PUT /tools/<tool_name>")
def update_tool(tool_name: str, body: ToolEdit) -> SavedTool:
    """Save a new version of a tool"""
    return _saved(
        tools.save(
            current_host(),
            current_caller(),
            body.spec,
            tool_id=_id_of(tool_name),
            base_version=body.base_version,
        )
    )


@resource.operation("PATCH /tools/<tool_name>")
def switch_tool(tool_name: str, body: ToolSwitch) -> ToolRecord:
    """Enable or disable a tool"""
    return _record(tools.set_enabled(current_host(), current_caller(), _id_of(tool_name), body.enabled))


@resource.operation("DELETE /tools/<tool_name>")
def delete_tool(tool_name: str) -> None:
    """Delete a tool that no persona uses"""
    tools.delete(current_host(), current_caller(), _id_of(tool_name))


@resource.operation("GET /tools/<tool_name>/schema")
def get_tool_schema(tool_name: str) -> ToolSchema:
    """Read what a model is told of a tool"""
    spec = current_host().tools.get(tool_name).spec
    return ToolSchema(
        name=spec.model_name,
        description=spec.description_for_model,
        input_schema=spec.input_schema(),
        output_schema=spec.output_schema(),
    )


@resource.operation("GET /tools/<tool_name>/secrets")
def get_secret_bindings(tool_name: str) -> SecretBindings:
    """Read a tool's secret bindings"""
    bindings = tagged(current_host().tools.bindings(_id_of(tool_name)), tools.bindings_version)
    return SecretBindings(secret_bindings=bindings)


@resource.operation("PUT /tools/<tool_name>/secrets", headers=IF_MATCH)
def bind_secrets(tool_name: str, body: SecretBindings) -> ToolRecord:
    """Replace a tool's secret bindings"""
    return _record(
        tools.replace_bindings(
            current_host(),
            current_caller(),
            _id_of(tool_name),
            body.secret_bindings,
            base_version=base_version(),
        )
    )


@resource.operation("GET /tools/<tool_name>/versions")
def list_tool_versions(tool_name: str, query: Paging) -> Page[VersionListing]:
    """List a tool's versions, newest first"""
    return current_host().tools.versions(_id_of(tool_name), **dict(query))


@resource.operation("GET /tools/<tool_name>/versions/<int:number>")
def get_tool_version(tool_name: str, number: int) -> ToolVersion:
    """Read a version of a tool"""
    return current_host().tools.version(_id_of(tool_name), number)


@resource.operation("POST /tools/<tool_name>/versions/<int:number>/restore")
def restore_tool_version(tool_name: str, number: int, body: Edit) -> SavedTool:
    """Save an old version of a tool as the newest"""
    return _saved(
        tools.restore(
            current_host(), current_caller(), _id_of(tool_name), number, base_version=body.base_version
        )
    )


@resource.operation("GET /presets")
def list_presets() -> Page[Preset]:
    """List the tools to start from

    To use one, create a tool from its `spec`.
    """
    return Page(items=list(PRESETS))


def _id_of(tool_name: str) -> int:
    return current_host().tools.get(tool_name).id


def _saved(tool: StoredTool) -> SavedTool:
    return SavedTool(**dict(_record(tool)), tests=current_host().tests.run_all(tool))


def _record(tool: StoredTool) -> ToolRecord:
    bindings = current_host().services.vault.bindings(tool.id)
    return ToolRecord(
        id=tool.id, version=tool.version, enabled=tool.enabled, spec=tool.spec, secret_bindings=bindings
    )
