"""Wires the store to what each kind does. A kind's module is loaded when it is first used."""

from __future__ import annotations

import time
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from pydantic import BaseModel

from toolhost.connections.http.specs import AuthorizationCode, HttpSpec
from toolhost.connections.mcp.spec import McpServer
from toolhost.connections.personal import PAGE_PATH
from toolhost.connections.sql.spec import SqlSpec
from toolhost.connections.store import Connection
from toolhost.db.connections import SHARED
from toolhost.db.database import Database
from toolhost.errors import InvalidError, ToolhostError
from toolhost.lazy import built_once
from toolhost.settings import Settings

if TYPE_CHECKING:
    from toolhost.connections.consent import Consents
    from toolhost.connections.http.service import HttpConnections
    from toolhost.connections.mcp.service import McpServers
    from toolhost.connections.oauth import OAuthClient
    from toolhost.connections.sql.service import SqlConnections
    from toolhost.connections.tokens import Tokens
    from toolhost.egress import Egress
    from toolhost.vault.cipher import Cipher
    from toolhost.vault.vault import Vault


class Tested(BaseModel):
    ok: bool
    message: str
    ms: int


class Connections:
    def __init__(
        self, settings: Settings, database: Database, vault: Vault, cipher: Cipher, egress: Egress
    ) -> None:
        self._settings = settings
        self._database = database
        self._vault = vault
        self._cipher = cipher
        self._egress = egress
        self._opened = ExitStack()

    def close(self) -> None:
        self._opened.close()

    @built_once
    def http(self) -> HttpConnections:
        from toolhost.connections.http.service import HttpConnections

        return HttpConnections(self._vault, self._egress, self.tokens, self._settings.public_url + PAGE_PATH)

    @built_once
    def tokens(self) -> Tokens:
        from toolhost.connections.tokens import Tokens

        return self._opened.enter_context(closing(Tokens(self._database, self._cipher, self._settings.home)))

    @built_once
    def consents(self) -> Consents:
        from toolhost.connections.consent import Consents

        return Consents(self._consent_client)

    def _consent_client(self, connection: Connection, redirect_uri: str | None) -> OAuthClient:
        match spec := connection.spec:
            case AuthorizationCode():
                return self.http.client(spec)
            case McpServer(oauth=True):
                return self.mcp.oauth_client(connection, redirect_uri)
        raise InvalidError(f"Nobody needs to sign in for the connection {spec.name}.")

    @built_once
    def sql(self) -> SqlConnections:
        from toolhost.connections.sql.service import SqlConnections

        return self._opened.enter_context(
            closing(SqlConnections(self._settings, self._database, self._vault))
        )

    @built_once
    def mcp(self) -> McpServers:
        from toolhost.connections.mcp.authorization import Authorization
        from toolhost.connections.mcp.listings import Listings
        from toolhost.connections.mcp.service import McpServers

        authorization = Authorization(self._vault, self._egress, self.tokens)
        servers = McpServers(self._egress, authorization, Listings(self._database))
        return self._opened.enter_context(closing(servers))

    def test(self, connection: Connection, holder: str = SHARED) -> Tested:
        started = time.monotonic()
        try:
            ok, message = True, self._tried(connection, holder)
        except ToolhostError as error:
            ok, message = False, str(error)
        return Tested(ok=ok, message=message, ms=round((time.monotonic() - started) * 1000))

    def _tried(self, connection: Connection, holder: str) -> str:
        """Says what worked, or raises."""
        match connection.spec:
            case HttpSpec():
                return self.http.test(connection, holder)
            case SqlSpec():
                return self.sql.test(connection)
            case McpServer():
                return self.mcp.test(connection)
