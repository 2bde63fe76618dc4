"""An OpenAPI file, read as a list of operations to pick from."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from pydantic import BaseModel, Field

from toolhost.errors import InvalidError
from toolhost.text import clip, storable
from toolhost.tools.from_openapi.credentials import Credential, credential_in, required_credentials
from toolhost.tools.from_openapi.document import Document, Node
from toolhost.tools.from_openapi.names import snake_case, unused
from toolhost.tools.from_openapi.operation import PLACEHOLDER, Operation, read_body
from toolhost.tools.from_openapi.outline import ApiOperation, ApiParameter, PathItem, Root
from toolhost.tools.from_openapi.schemas import prose
from toolhost.validation import invalid_input

METHODS = ("get", "post", "put", "patch", "delete")
MAX_OPERATIONS = 5000
MAX_PATH_LENGTH = 1000
MAX_SHARED_CREDENTIALS = 4


class ListedOperation(BaseModel):
    tool_name: str = Field(description="Pick it by this name.")
    method: str
    path: str
    summary: str = ""
    description: str = ""
    tag: str = ""
    deprecated: bool = False
    secret_aliases: list[str] = []
    problem: str | None = Field(default=None, description="Why it cannot become a tool.")


class ApiListing(BaseModel):
    title: str
    base_url: str = Field(description="Of the file's first server. Empty if it gives no whole address.")
    secret_aliases: dict[str, str] = Field(description="What the secret behind each must hold.")
    oauth_aliases: list[str] = Field(description="Those of them that become OAuth 2 connections.")
    operations: list[ListedOperation]


class Api:
    def __init__(self, data: bytes) -> None:
        self.document = Document(data)
        with invalid_input("The file"):
            self._root = Root.model_validate(self.document.root)
        self._found = self._find_operations()
        self._operations: dict[str, Operation] = {}
        self._listed: dict[str, ListedOperation] = {}
        for method, path, item in self._found:
            self._add(method, path, item)

    def listing(self) -> ApiListing:
        credentials = [one for operation in self._operations.values() for one in operation.credentials]
        return ApiListing(
            title=prose(self._root.info.title, 100),
            base_url=self.base_url,
            secret_aliases={one.alias: storable(one.hint) for one in credentials},
            oauth_aliases=[*dict.fromkeys(one.alias for one in credentials if one.flow)],
            operations=[*self._listed.values()],
        )

    def operation(self, tool_name: str) -> tuple[ListedOperation, Operation]:
        if (listed := self._listed.get(tool_name)) is None:
            raise InvalidError(f"The file has no operation {clip(tool_name, 100)!r}.")
        if listed.problem:
            raise InvalidError(f"{tool_name} cannot become a tool. {listed.problem}")
        return listed, self._operations[tool_name]

    @cached_property
    def base_url(self) -> str:
        for server in self._root.servers[:1]:
            defaults = {name: variable.default[:200] for name, variable in server.variables.items()}
            pieces = enumerate(PLACEHOLDER.split(server.url))
            url = "".join(defaults.get(piece, "") if position % 2 else piece for position, piece in pieces)
            if url.lower().startswith(("https://", "http://")):
                return url.rstrip("/")
        return ""

    def _find_operations(self) -> list[tuple[str, str, Node]]:
        paths = self._root.paths.items()
        items = [(path, self.document.resolved(node)) for path, node in paths if not path.startswith("x-")]
        found = [(method, path, item) for path, item in items for method in METHODS if method in item]
        if not found:
            raise InvalidError("The file describes no operations under `paths`.")
        if len(found) > MAX_OPERATIONS:
            raise InvalidError(f"The file has more than {MAX_OPERATIONS:,} operations.")
        return found

    def _add(self, method: str, path: str, item: Node) -> None:
        shown_path = storable(clip(path, MAX_PATH_LENGTH))
        listed = ListedOperation(
            tool_name=snake_case(f"{method} {path}"), method=method.upper(), path=shown_path
        )
        operation = None
        try:
            with invalid_input("It is not valid"):
                outline = ApiOperation.model_validate(item[method])
                listed.tool_name = snake_case(outline.operation_id) or listed.tool_name
                listed.summary, listed.description = (
                    prose(outline.summary, 255),
                    prose(outline.description, 700),
                )
                listed.tag, listed.deprecated = prose(next(iter(outline.tags), ""), 100), outline.deprecated
                operation = self._read(listed.method, path, item, outline)
        except InvalidError as error:
            listed.problem = storable(str(error))
        if listed.tool_name in self._listed:
            listed.tool_name = unused(f"{listed.tool_name}_{len(self._listed) + 1}", self._listed)
        self._listed[listed.tool_name] = listed
        if operation:
            self._operations[listed.tool_name] = operation
            listed.secret_aliases = [*dict.fromkeys(one.alias for one in operation.credentials)]

    def _read(self, method: str, path: str, item: Node, outline: ApiOperation) -> Operation:
        if not path.startswith("/") or len(path) > MAX_PATH_LENGTH:
            raise InvalidError(f"A path begins with / and has at most {MAX_PATH_LENGTH} characters.")
        parameters = [*{(one.location, one.name): one for one in self._parameters(item, outline)}.values()]
        security = self._root.security if outline.security is None else outline.security
        own = filter(None, map(credential_in, parameters))
        required = required_credentials(self.document, self._root, security)
        credentials = {(one.location, one.name.lower()): one for one in (*self._shared, *own, *required)}
        for one in parameters:
            if one.location == "cookie" and one.required and ("cookie", one.name.lower()) not in credentials:
                raise InvalidError(f"It needs the cookie {one.name}.")
        body = read_body(self.document, outline.request_body)
        return Operation(method, path.partition("#")[0], parameters, body, [*credentials.values()])

    def _parameters(self, item: Node, outline: ApiOperation) -> Iterator[ApiParameter]:
        """The path's, then the operation's own."""
        for node in (*PathItem.model_validate(item).parameters, *outline.parameters):
            yield ApiParameter.model_validate(self.document.resolved(node))

    @cached_property
    def _shared(self) -> list[Credential]:
        """A file with no security schemes seldom repeats its credential headers on all that need them."""
        if self._root.components.security_schemes:
            return []
        found: dict[str, Credential] = {}
        for method, _, item in self._found:
            with suppress(InvalidError), invalid_input("An operation"):
                declared = map(
                    credential_in, self._parameters(item, ApiOperation.model_validate(item[method]))
                )
                found |= {one.alias: one for one in declared if one and one.location == "header"}
        return [*found.values()][:MAX_SHARED_CREDENTIALS]
