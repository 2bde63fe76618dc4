"""Variables: plain values that differ between sites."""

from pydantic import Field

from toolhost.admin import variables
from toolhost.db.paging import Page
from toolhost.variables import Variable
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.conditions import IF_MATCH, base_version, tagged
from toolhost.web.endpoints.inputs import Input, Paging
from toolhost.web.endpoints.resource import Resource

resource = Resource("Variables")


class VariableChange(Input):
    value: str


class VariableDeletion(Input):
    force: bool = Field(default=False, description="Delete it even if a script reads it.")


@resource.operation("GET /variables")
def list_variables(query: Paging) -> Page[Variable]:
    """List the variables, with what reads them"""
    return current_host().services.variables.list(**dict(query))


@resource.operation("GET /variables/<name>")
def get_variable(name: str) -> Variable:
    """Read a variable"""
    return tagged(current_host().services.variables.get(name), variables.version)


@resource.operation("PUT /variables/<name>", headers=IF_MATCH)
def set_variable(name: str, body: VariableChange) -> Variable:
    """Create or change a variable"""
    saved = variables.save(current_host(), current_caller(), name, body.value, base_version=base_version())
    return tagged(saved, variables.version)


@resource.operation("DELETE /variables/<name>", headers=IF_MATCH)
def delete_variable(name: str, query: VariableDeletion) -> None:
    """Delete a variable that no script reads"""
    variables.delete(current_host(), current_caller(), name, force=query.force, base_version=base_version())
