"""A script tool: all that one version of it holds."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from toolhost.accounts.scopes import Grant
from toolhost.connections.mcp.definition import McpDefinition
from toolhost.limits import Limits
from toolhost.modules.program import MAX_SCRIPT_CHARACTERS, Compiled, Finder
from toolhost.text import clip
from toolhost.tools.signature import ToolSignature, read_arguments
from toolhost.tools.types.model import NOT_BLANK, Declaration, Identifier, refuse_repeats
from toolhost.tools.types.schema import Schema
from toolhost.vault.hosts import Hosts

if TYPE_CHECKING:
    from toolhost.tools.python import PythonTool

ADMIN_FIELDS = (
    "grants",
    "allowed_hosts",
    "private_hosts",
    "limits",
    "requires_approval",
    "approver",
    "parallel_safe",
    "read_only",
)
MCP_SCRIPT = """// This tool comes from an MCP server. toolhost sends each call there, and runs no script.
// To work on its result, write another tool that calls this one with tools.NAME(params).
function invoke() {
  throw new Error("This tool needs toolhost, and a connection to its MCP server.");
}
"""


def short_description(definition: McpDefinition) -> str:
    return clip(definition.description.strip(), 1000) or "The server gives no description."


def _as_set(values: Iterable[str]) -> tuple[str, ...]:
    """Sorted, so that the order in which an admin lists them makes no new version."""
    return tuple(sorted(set(values)))


Tags = Annotated[
    tuple[
        Annotated[
            str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^\s*[\w.-]{1,60}\s*$")
        ],
        ...,
    ],
    Field(max_length=50),
    AfterValidator(_as_set),
]


class SecretContract(Declaration):
    alias: Identifier


class ToolLimits(Declaration):
    """Null leaves the site's limit in force."""

    cpu_ms: Annotated[int, Field(ge=1, le=300_000)] | None = None
    heap_mb: Annotated[int, Field(ge=4, le=1024)] | None = None
    http_requests: Annotated[int, Field(ge=1, le=10_000)] | None = None

    def applied_to(self, limits: Limits) -> Limits:
        if not (self.cpu_ms or self.heap_mb or self.http_requests):
            return limits
        overrides = {name: value for name, value in vars(self).items() if value is not None}
        return limits.model_copy(update=overrides)


class ToolSpec(ToolSignature):
    tool_name: Identifier
    description: Annotated[str, Field(max_length=1000), NOT_BLANK]
    summary: Annotated[str, Field(max_length=255), NOT_BLANK]
    script: Annotated[str, Field(max_length=MAX_SCRIPT_CHARACTERS), NOT_BLANK]
    secret_contracts: Annotated[tuple[SecretContract, ...], Field(max_length=100)] = ()
    tags: Tags = ()
    """A persona or a key that names a tag has every tool with it."""
    uses: Annotated[tuple[Identifier, ...], Field(max_length=200), AfterValidator(_as_set)] = ()
    """The tools that it may call with `tools.NAME`."""
    connections: Annotated[tuple[Identifier, ...], Field(max_length=100)] = ()
    rag_chunk_tokens: Annotated[int, Field(ge=1, le=100_000)] = 374
    rag_chunk_overlap_tokens: Annotated[int, Field(ge=0)] = 10

    grants: Annotated[tuple[Grant, ...], AfterValidator(_as_set)] = ()
    read_only: bool = False
    """The admin's word, for MCP clients, that it changes nothing. It is not enforced."""
    allowed_hosts: Hosts = ()
    private_hosts: Hosts = ()
    limits: ToolLimits = ToolLimits.model_construct()
    mcp: McpDefinition | None = None
    """Of a tool that was picked from an MCP server: what that said of it, as an admin accepted it."""

    @property
    def secret_aliases(self) -> tuple[str, ...]:
        return tuple(contract.alias for contract in self.secret_contracts)

    @property
    def description_for_model(self) -> str:
        if self.mcp is None:
            return super().description_for_model
        is_servers = self.description == short_description(self.mcp)
        return self.mcp.description if is_servers else self.description

    def input_schema(self) -> Schema:
        return deepcopy(self.mcp.input_schema) if self.mcp else super().input_schema()

    def output_schema(self) -> Schema | None:
        return deepcopy(self.mcp.output_schema) if self.mcp else super().output_schema()

    def check_arguments(self, raw: object) -> dict[str, Any]:
        checked = super().check_arguments(raw)
        if self.mcp is None:
            return checked
        from toolhost.tools.mcp_arguments import for_server

        return for_server(self.parameters, read_arguments(raw), checked)

    def check_result(self, value: object) -> None:
        """What an MCP server returns is passed on as it is, since our types only come near to its schema."""
        if self.mcp is None:
            super().check_result(value)

    @model_validator(mode="after")
    def _check_mcp(self) -> Self:
        if self.mcp and self.script.split() != MCP_SCRIPT.split():
            raise ValueError("a tool from an MCP server runs no script, so its script cannot be changed")
        return self

    @model_validator(mode="after")
    def _check_aliases_and_chunks(self) -> Self:
        refuse_repeats(self.secret_aliases, "secret aliases")
        refuse_repeats(self.connections, "connection aliases")
        if self.rag_chunk_overlap_tokens >= self.rag_chunk_tokens:
            raise ValueError("rag_chunk_overlap_tokens must be less than rag_chunk_tokens")
        return self


@dataclass(frozen=True)
class Tool:
    """What the runner takes. A draft or a file has no version, and no id unless it edits a stored tool."""

    spec: ToolSpec
    id: int | None = None
    version: int | None = None
    enabled: bool = True
    checks_arguments: bool = True
    """False for a bare script, which declares no parameters and gets its arguments as they are."""
    compiled: Compiled | None = field(default=None, compare=False, repr=False)
    """Of a stored version. Any other script is compiled when it runs."""
    find_module: Finder | None = None
    """To try the tool on a library or a package that is not saved yet."""
    for_code: "Callable[[str], Tool | PythonTool | None] | None" = None
    """Set for `run_code` alone: gives the tool that a model's code calls by a name."""

    @property
    def signature(self) -> ToolSignature:
        """As a PythonTool has one, for code that takes either."""
        return self.spec


class StoredTool(Tool):
    """A Tool whose id and version are known."""

    id: int
    version: int
