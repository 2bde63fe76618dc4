"""Lists and calls the tools of MCP servers."""

import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from mcp import Client, MCPError, types
from pydantic import ValidationError

from toolhost.connections.mcp.authorization import (
    Authorization,
    Credentials,
    SignInNeededError,
    explain_refusal,
)
from toolhost.connections.mcp.definition import McpDefinition
from toolhost.connections.mcp.listings import Listing, Listings
from toolhost.connections.mcp.sessions import Session, Sessions
from toolhost.connections.mcp.spec import server_of
from toolhost.connections.mcp.transport import SessionUse
from toolhost.connections.store import Connection
from toolhost.egress import Egress
from toolhost.errors import ConnectionFailedError, LimitError, ToolhostError
from toolhost.limits import MB
from toolhost.text import clip, counted, storable
from toolhost.validation import describe
from toolhost.vault.masking import Masker

if TYPE_CHECKING:
    from toolhost.connections.oauth import OAuthClient

MAX_TOOLS = 2000
MAX_PAGES = 100
LISTING_BYTES = 5 * MB

Value = TypeVar("Value")


@dataclass(frozen=True)
class Asker:
    """Who uses a server, and within what bounds."""

    key: Hashable = "admin"
    """Those with different keys never share a session."""
    masker: Masker = field(default_factory=Masker)
    """It is told of each credential that is sent."""
    seconds: float = float("inf")
    response_bytes: int = LISTING_BYTES


class McpServers:
    def __init__(self, egress: Egress, authorization: Authorization, listings: Listings) -> None:
        self.authorization = authorization
        self._listings = listings
        self._sessions = Sessions(egress)

    def close(self) -> None:
        self._sessions.close()

    def test(self, connection: Connection) -> str:
        return f"The server answered, and has {counted(len(self.refresh(connection)), 'tool')}."

    def refresh(self, connection: Connection) -> Listing:
        return self._visit(connection, Asker(), lambda visit: visit.listing())

    def oauth_client(self, connection: Connection, redirect_uri: str | None) -> "OAuthClient":
        """With a redirect URI, a sign-in begins. Without, this is the client that it began with."""
        if redirect_uri is None:
            return self.authorization.discovered(connection)
        challenge = None
        try:
            self._visit(connection, Asker("nobody"), lambda visit: visit.ask(_every_tool), Credentials())
        except SignInNeededError as error:
            challenge = error.challenge
        return self.authorization.discover(connection, challenge, redirect_uri)

    def call(
        self, connection: Connection, accepted: McpDefinition, arguments: dict[str, Any], asker: Asker
    ) -> types.CallToolResult:
        """Only if the server still describes the tool as it was accepted."""

        def call(visit: _Visit) -> types.CallToolResult:
            listed = visit.listing().get(accepted.name)
            if listed is None:
                raise ConnectionFailedError(f"The MCP server {connection.name} no longer has this tool.")
            if listed != accepted:
                raise ConnectionFailedError(
                    f"The tool did not run: the MCP server {connection.name} has changed it, and it is held "
                    "until an admin accepts the change on the connection's page."
                )
            return visit.call(accepted.name, arguments)

        return self._visit(connection, asker, call)

    def _visit(
        self,
        connection: Connection,
        asker: Asker,
        work: Callable[["_Visit"], Value],
        credentials: Credentials | None = None,
    ) -> Value:
        server = server_of(connection)
        seconds = min(server.timeout, asker.seconds)
        deadline = time.monotonic() + seconds
        credentials = credentials or self.authorization.credentials(connection, asker.masker, seconds)
        use = SessionUse(credentials, deadline, LISTING_BYTES)
        with self._sessions.lend((connection.id, server, asker.key), server, use) as session:
            return work(_Visit(connection, asker, session, seconds, self.authorization, self._listings))


@dataclass
class _Visit:
    """One use of a session."""

    connection: Connection
    asker: Asker
    session: Session
    seconds: float
    authorization: Authorization
    listings: Listings
    has_renewed: bool = False

    def listing(self) -> Listing:
        """It changes nothing, so it is also how we learn that a kept session has ended."""
        was_open = self.session.is_open
        try:
            tools = self.ask(_every_tool)
        except ConnectionFailedError:
            # Only a session that failed is closed.
            if not was_open or self.session.is_open or time.monotonic() >= self._use.deadline:
                raise
            tools = self.ask(_every_tool)
        listing = {each.name: each for each in map(self._definition_of, tools)}
        if len(listing) < len(tools):
            raise ConnectionFailedError(f"The MCP server {self.connection.name} lists one name twice.")
        self.listings.keep(self.connection.id, listing)
        return listing

    def call(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        self._use.response_bytes = self.asker.response_bytes
        return self.ask(lambda client: client.call_tool(name, arguments), is_call=True)

    @property
    def _use(self) -> SessionUse:
        return self.session.transport.use

    def ask(self, question: Callable[[Client], Awaitable[Value]], *, is_call: bool = False) -> Value:
        use = self._use
        use.failure = use.refusal = None
        try:
            return self.session.ask(question)
        except Exception as error:
            cause, failure, refusal = _innermost(error), use.failure, use.refusal
        is_unauthorized = refusal is not None and refusal.status == 401
        if is_unauthorized and (token := use.credentials.token) and not self.has_renewed:
            self.has_renewed = True
            seconds = use.deadline - time.monotonic()
            use.credentials = self.authorization.credentials(
                self.connection, self.asker.masker, seconds, token
            )
            return self.ask(question, is_call=is_call)
        is_servers_answer = isinstance(cause, MCPError) and not failure and not refusal
        if not (is_call and is_servers_answer):
            self.session.close()
        if failure and failure.code != "http":
            raise failure
        if refusal and is_unauthorized and not use.credentials.headers:
            raise SignInNeededError(self.connection.name, refusal)
        if time.monotonic() >= use.deadline:
            reason = f"It did not answer within {self.seconds:.3g} s."
        elif failure:
            reason = str(failure)
        else:
            reason = explain_refusal(server_of(self.connection), refusal) if refusal else ""
            reason = f"{reason} {_said(cause)}" if not reason or _has_own_words(cause) else reason
        doubt = " The call may or may not have taken effect." if is_call and not is_servers_answer else ""
        doubt = "" if refusal and refusal.status < 500 else doubt
        message = f"The MCP server {self.connection.name} failed. {reason.strip()}{doubt}"
        raise ConnectionFailedError(storable(clip(self.asker.masker.mask_text(message), 2000)))

    def _definition_of(self, tool: types.Tool) -> McpDefinition:
        told = {
            "name": tool.name,
            "description": storable(tool.description or ""),
            "input_schema": tool.input_schema,
            "output_schema": tool.output_schema,
            "read_only": bool(tool.annotations and tool.annotations.read_only_hint),
        }
        return McpDefinition.model_validate(self.asker.masker.mask(told))


async def _every_tool(client: Client) -> list[types.Tool]:
    tools, cursor = [], None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if len(tools) > MAX_TOOLS:
            break
        if not (cursor := page.next_cursor):
            return tools
    raise LimitError(f"It lists more than {MAX_TOOLS:,} tools, or takes more than {MAX_PAGES} pages.")


def _innermost(error: BaseException) -> BaseException:
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _has_own_words(cause: BaseException) -> bool:
    """For a refusal that has no JSON-RPC error, the SDK makes one up."""
    return isinstance(cause, MCPError) and cause.code not in (types.INTERNAL_ERROR, types.METHOD_NOT_FOUND)


def _said(cause: BaseException) -> str:
    if isinstance(cause, ValidationError):
        return f"Its answer does not follow the protocol: {describe(cause)}"
    text = str(cause) or type(cause).__name__
    return text if isinstance(cause, ToolhostError) else f"{text.rstrip('.')}."
