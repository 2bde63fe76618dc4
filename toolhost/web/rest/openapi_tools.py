"""Tools made from an OpenAPI file."""

from pydantic import Field

from toolhost.admin import imports
from toolhost.db.paging import Page
from toolhost.tools.from_openapi import Api, ApiListing, Choices, CreatedTool
from toolhost.tools.from_openapi.importer import by_alias
from toolhost.validation import invalid_input
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.inputs import Input
from toolhost.web.endpoints.resource import Resource

resource = Resource("Tools from OpenAPI")


class OperationChoices(Input):
    operation: list[str] = Field(description="The `tool_name` of each that is to become a tool.")
    base_url: str | None = Field(
        default=None, description="In place of the file's. Its host is the allowed one."
    )
    prefix: str = Field(default="", description="Goes before each tool_name.")
    tag: list[str] = Field(default=[], description="Each tool gets these tags.")
    secret: list[str] = Field(default=[], description="`ALIAS:NAME` binds an alias to a stored secret.")
    connection: list[str] = Field(
        default=[],
        description="`ALIAS:NAME` binds a connection, or makes it from the file and the alias's secret.",
    )
    client_id: list[str] = Field(
        default=[],
        description="`ALIAS:ID` makes an OAuth 2 connection. The alias's secret is the client secret.",
    )
    approve_writes: bool = Field(default=True, description="Tools for all but GET need approval.")
    auth: str | None = Field(
        default=None,
        description="Adds authentication, with the alias `auth`: "
        "`bearer`, `basic`, `header:NAME` or `query:NAME`.",
    )
    allow_private: bool = Field(
        default=False, description="Lets the tools reach the base URL on a private network."
    )


@resource.operation("POST /openapi/operations")
def list_openapi_operations(body: bytes) -> ApiListing:
    """List the operations of an OpenAPI file

    The body is the file: OpenAPI 3.0 or 3.1, as JSON or YAML. Nothing is stored.
    """
    return Api(body).listing()


@resource.operation("POST /openapi/tools", status=201)
def create_openapi_tools(query: OperationChoices, body: bytes) -> Page[CreatedTool]:
    """Make tools from operations of an OpenAPI file

    The body is the file. All of the tools are made, or none.
    """
    with invalid_input("The request's query"):
        choices = Choices(
            operations=query.operation,
            tags=tuple(query.tag),
            secrets=by_alias(query.secret),
            connections=by_alias(query.connection),
            client_ids=by_alias(query.client_id),
            **query.model_dump(exclude={"operation", "tag", "secret", "connection", "client_id"}),
        )
    return Page(items=imports.import_openapi(current_host(), current_caller(), Api(body), choices))
