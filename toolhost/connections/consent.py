"""Signing in at a provider: the browser leaves with a state, and comes back with a code."""

from collections.abc import Callable, Mapping

from pydantic import BaseModel

from toolhost.connections.oauth import OAuthClient
from toolhost.connections.store import Connection
from toolhost.connections.tokens import Token, basis_of
from toolhost.errors import ConflictError, ConnectionFailedError
from toolhost.text import clip, storable


class PendingConsent(BaseModel):
    """Kept in the session of whoever began it, so that nobody else's code can finish it."""

    connection_id: int
    basis: str
    client: str
    state: str
    verifier: str
    redirect_uri: str


class Consents:
    def __init__(self, client_of: Callable[[Connection, str | None], OAuthClient]) -> None:
        """`client_of` gets the redirect URI when a sign-in begins, in case it must register a client."""
        self._client_of = client_of

    def begin(self, connection: Connection, redirect_uri: str) -> tuple[str, PendingConsent]:
        """Also gives the address to send the browser to."""
        client = self._client_of(connection, redirect_uri)
        url, state, verifier = client.authorization(redirect_uri)
        return url, PendingConsent(
            connection_id=connection.id,
            basis=basis_of(connection.spec),
            client=client.digest,
            state=state,
            verifier=verifier,
            redirect_uri=redirect_uri,
        )

    def finish(self, connection: Connection, pending: PendingConsent, answer: Mapping[str, str]) -> Token:
        """`answer` is the query that the browser came back with. The caller keeps the token."""
        if answer.get("state") != pending.state:
            raise ConnectionFailedError("That answer belongs to another attempt. Connect again.")
        refuse_changed(connection, pending)
        client = self._client_of(connection, None)
        if client.digest != pending.client:
            raise ConflictError(f"Another sign-in for {connection.name} has begun since. Connect again.")
        client.check_issuer(answer.get("iss"))
        if not answer.get("code"):
            said = " ".join(filter(None, [answer.get("error", "no code"), answer.get("error_description")]))
            raise ConnectionFailedError(f"The provider did not give access: {storable(clip(said, 300))}")
        token = client.for_code(answer["code"], pending.verifier, pending.redirect_uri)
        if not token.access:
            raise ConnectionFailedError("The provider gave no usable access token.")
        return token.model_copy(update={"extra": dict(client.extra)})


def refuse_changed(connection: Connection, pending: PendingConsent) -> None:
    if basis_of(connection.spec) != pending.basis:
        raise ConflictError(f"{connection.name} was changed while you were signing in. Connect again.")
