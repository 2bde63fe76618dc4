"""The programs that ask people for access over OAuth. Anyone may register one, so none is trusted."""

import re
import secrets
from datetime import datetime, timedelta
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from ada_url import URL
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from sqlalchemy import delete, exists, or_, select
from sqlalchemy.orm import Session

from toolhost.accounts.credentials import new_token, token_digest
from toolhost.db.base import now
from toolhost.db.database import Database
from toolhost.db.oauth import AuthorizationRow, OAuthClientRow

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
MAX_METADATA_BYTES = 10_000
MAX_NEVER_ALLOWED = 5000
NEVER_ALLOWED_KEPT = timedelta(days=7)
ALLOWED_KEPT = timedelta(days=365)
"""A client keeps its id after its tokens have expired, and cannot be told that we have forgotten it."""

# RFC 8252 gives an installed app a scheme with a dot in it. These editors have plain ones.
_EDITORS_SCHEMES = ("cursor:", "vscode:", "vscode-insiders:")
_URI_CHARACTERS = re.compile(r"[\w.~:/?\[\]@!$&'()*+,;=%-]+", re.ASCII)

AuthMethod = Literal["none", "client_secret_basic", "client_secret_post"]


def _safe_to_redirect_to(uri: str) -> str:
    # With no backslash, space or the like, a browser goes to the host that the consent page names.
    if not _URI_CHARACTERS.fullmatch(uri) or not URL.can_parse(uri) or "@" in urlsplit(uri).netloc:
        raise ValueError("must be a URL in ASCII, with no fragment and no username")
    url = URL(uri)
    is_for_an_app = "." in url.protocol or url.protocol in _EDITORS_SCHEMES
    if not (uri.startswith("https://") or _is_loopback(uri) or is_for_an_app):
        raise ValueError("must use https, http on localhost, or an app's scheme such as com.example.app")
    return uri


def _is_loopback(uri: str) -> bool:
    return uri.startswith("http://") and URL(uri).hostname in LOOPBACK_NAMES


def _without_port(uri: str) -> str:
    return re.sub(r"^(http://[^/?]+?):\d{1,5}(?=[/?]|$)", r"\1", uri)


def destination_of(redirect_uri: str) -> str | None:
    """The site that a redirect leads to, or None for a program on the person's own device."""
    return URL(redirect_uri).host if redirect_uri.startswith("https://") else None


def _printable(name: str) -> str:
    if not name.isprintable():
        raise ValueError("must have no control or invisible characters")
    return name


def _including(needed: str) -> AfterValidator:
    def check(values: tuple[str, ...]) -> tuple[str, ...]:
        if needed not in values:
            raise ValueError(f"must include {needed}")
        return tuple(sorted({needed, "refresh_token"} & {*values}))

    return AfterValidator(check)


RedirectUri = Annotated[str, Field(max_length=1000), AfterValidator(_safe_to_redirect_to)]


class ClientMetadata(BaseModel):
    """The fields of RFC 7591 that count here. It says to ignore the others."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    client_name: Annotated[str, Field(max_length=100), AfterValidator(_printable)] | None = None
    redirect_uris: Annotated[tuple[RedirectUri, ...], Field(min_length=1, max_length=10)]
    token_endpoint_auth_method: AuthMethod = "client_secret_basic"
    grant_types: Annotated[tuple[str, ...], _including("authorization_code")] = ("authorization_code",)
    response_types: Annotated[tuple[str, ...], _including("code")] = ("code",)

    @property
    def name(self) -> str:
        return self.client_name or "An unnamed client"

    def redirects_to(self, uri: str) -> bool:
        """Exactly, except that a program on loopback takes whichever port is free."""
        return uri in self.redirect_uris or (
            URL.can_parse(uri)
            and any(
                _is_loopback(own) and _without_port(own) == _without_port(uri) for own in self.redirect_uris
            )
        )


class OAuthClient(BaseModel):
    model_config = ConfigDict(frozen=True)

    client_id: str
    metadata: ClientMetadata
    secret_hash: str | None = None

    @classmethod
    def of(cls, row: OAuthClientRow) -> Self:
        return cls(client_id=row.client_id, metadata=row.settings, secret_hash=row.secret_hash)

    @property
    def publisher(self) -> str | None:
        """The site that serves its metadata document, which is all that vouches for a client."""
        return URL(self.client_id).host if is_document_url(self.client_id) else None

    def has_secret(self, secret: str) -> bool:
        return secrets.compare_digest(token_digest(secret), self.secret_hash or "")


def is_document_url(client_id: str) -> bool:
    return client_id.startswith("https://")


class OAuthClients:
    def __init__(self, database: Database) -> None:
        self._database = database

    def register(self, metadata: ClientMetadata) -> tuple[str, str | None]:
        """Its id, and its secret if it wants one. The oldest make room, so that a flood locks nobody out."""
        client_id = secrets.token_hex(16)
        secret = None if metadata.token_endpoint_auth_method == "none" else new_token()
        row = OAuthClientRow(
            client_id=client_id, secret_hash=secret and token_digest(secret), settings=metadata.model_dump()
        )
        never_allowed = (
            select(OAuthClientRow.id).filter_by(allowed_at=None).order_by(OAuthClientRow.id.desc())
        )
        surplus = OAuthClientRow.id.in_(never_allowed.offset(MAX_NEVER_ALLOWED - 1))
        with self._database.write() as session:
            session.execute(delete(OAuthClientRow).filter_by(allowed_at=None).where(surplus))
            session.add(row)
        return client_id, secret

    def find(self, client_id: str) -> OAuthClient | None:
        """One with a metadata document is found as it was when someone last allowed it."""
        with self._database.read() as session:
            row = session.scalar(select(OAuthClientRow).filter_by(client_id=client_id))
            return OAuthClient.of(row) if row else None

    def drop_unused(self, moment: datetime) -> None:
        row = OAuthClientRow
        is_old = or_(
            row.allowed_at < moment - ALLOWED_KEPT,
            row.allowed_at.is_(None) & (row.created_at < moment - NEVER_ALLOWED_KEPT),
        )
        with self._database.write() as session:
            session.execute(
                delete(row).where(is_old, ~exists().where(AuthorizationRow.client_row_id == row.id))
            )


def allowed_row(session: Session, client: OAuthClient) -> OAuthClientRow:
    row = session.scalar(select(OAuthClientRow).filter_by(client_id=client.client_id).with_for_update())
    row = row or OAuthClientRow(client_id=client.client_id, secret_hash=client.secret_hash)
    row.settings, row.allowed_at = client.metadata.model_dump(), now()
    return row
