"""The providers that an admin has added."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from toolhost.accounts.admission import IN_SERVICE
from toolhost.connections.spec import Line
from toolhost.db.base import row_by_id_or_name
from toolhost.db.database import Database
from toolhost.db.members import ProviderRow
from toolhost.db.secrets import SecretRow, secret_row
from toolhost.db.site import SiteRow
from toolhost.errors import ConflictError, InvalidError, NotFoundError
from toolhost.text import clip
from toolhost.validation import BaseUrl
from toolhost.vault.hosts import Hosts

_Scope = Annotated[str, StringConstraints(pattern=r"^[\x21\x23-\x5b\x5d-\x7e]+$", max_length=200)]
_OF_OPENID = ("client_id", "scopes", "groups_claim", "private_hosts")


class ProviderSpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: Annotated[Line, Field(max_length=100, description="Its button says “Continue with NAME”.")]
    kind: Literal["oidc", "discourse"] = "oidc"
    issuer: BaseUrl | None = Field(
        default=None, description="It cannot be changed. For `discourse` it is the connected site's URL."
    )
    client_id: Line | None = None
    secret: Line | None = Field(
        default=None,
        description="The name of the secret that holds the client's or DiscourseConnect's secret.",
    )
    scopes: tuple[_Scope, ...] = Field(
        default=(), max_length=50, description="In place of email, profile and, if it is offered, groups."
    )
    groups_claim: Line = Field(default="groups", description="A name, or a path such as realm_access.roles.")
    private_hosts: Hosts = Field(
        default=(), description="Those of its servers that are on a private network."
    )
    enabled: bool = True

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        needed = ("issuer", "client_id") if self.kind == "oidc" else ("secret",)
        if missing := [name for name in needed if getattr(self, name) is None]:
            raise ValueError(f"a provider of the kind {self.kind} needs {' and '.join(missing)}")
        given = self.model_dump(include=set(_OF_OPENID), exclude_defaults=True)
        if self.kind == "discourse" and given:
            raise ValueError(f"a provider of the kind discourse has no {', '.join(given)}")
        return self


class Provider(ProviderSpec):
    id: int
    issuer: BaseUrl
    in_service: bool = Field(description="It is enabled and, if it is a forum, connected.")


class Providers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, id_or_name: int | str) -> Provider:
        with self._database.read() as session:
            return _provider(session, _row(session, id_or_name).id)

    def list(self) -> list[Provider]:
        with self._database.read() as session:
            return [_shaped(*found) for found in session.execute(_query().order_by(ProviderRow.name))]

    def create(self, spec: ProviderSpec) -> Provider:
        with self._database.write() as session:
            issuer = _connected_forum(session, spec) if spec.kind == "discourse" else spec.issuer
            if taken := session.scalar(select(ProviderRow.name).filter_by(issuer=issuer)):
                raise ConflictError(f"{issuer} is already the provider {taken}.")
            return _save(session, ProviderRow(kind=spec.kind, issuer=issuer), spec)

    def update(self, provider_id: int, spec: ProviderSpec) -> Provider:
        with self._database.write() as session:
            row = _row(session, provider_id)
            if spec.kind != row.kind or spec.issuer not in (None, row.issuer):
                raise InvalidError(
                    "A provider's kind and issuer cannot change, since the same id is another person "
                    "elsewhere. Add a new provider."
                )
            return _save(session, row, spec)

    def delete(self, provider_id: int) -> None:
        """With its identities, and the rules that name it."""
        with self._database.write() as session:
            session.delete(_row(session, provider_id))


def _row(session: Session, id_or_name: int | str) -> ProviderRow:
    row = row_by_id_or_name(session, ProviderRow, id_or_name)
    if row is None:
        raise NotFoundError(f"There is no provider {clip(str(id_or_name), 100)!r}.")
    return row


def _connected_forum(session: Session, spec: ProviderSpec) -> str:
    url: str | None = session.scalar(select(SiteRow.forum_url))
    if url is None or spec.issuer not in (None, url):
        raise InvalidError(
            "People can sign in only through the Discourse site that is connected. Connect it first."
        )
    return url


def _save(session: Session, row: ProviderRow, spec: ProviderSpec) -> Provider:
    if session.scalar(select(ProviderRow.id).filter_by(name=spec.name)) not in (None, row.id):
        raise ConflictError(f"There is already a provider named {spec.name}.")
    row.secret_id = secret_row(session, spec.secret).id if spec.secret else None
    row.name, row.enabled = spec.name, spec.enabled
    row.settings = spec.model_dump(mode="json", include=set(_OF_OPENID))
    session.add(row)
    session.flush()
    return _provider(session, row.id)


def _query() -> Select[ProviderRow, str, bool]:
    return select(ProviderRow, SecretRow.name, IN_SERVICE).outerjoin(SecretRow)


def _provider(session: Session, provider_id: int) -> Provider:
    return _shaped(*session.execute(_query().where(ProviderRow.id == provider_id)).one())


def _shaped(row: ProviderRow, secret: str | None, in_service: bool | None) -> Provider:
    columns = {name: getattr(row, name) for name in ("id", "name", "kind", "issuer", "enabled")}
    return Provider(**columns, **row.settings, secret=secret, in_service=bool(in_service))
