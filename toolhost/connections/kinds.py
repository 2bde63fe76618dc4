"""Every kind of connection, in the order that the panel offers them."""

from collections.abc import Mapping
from typing import Annotated, get_args

from pydantic import Field

from toolhost.connections.http.specs import (
    AuthorizationCode,
    Basic,
    ClientCredentials,
    HeaderKey,
    QueryKey,
    SignedJwt,
)
from toolhost.connections.mcp.spec import McpServer
from toolhost.connections.spec import ConnectionSpec
from toolhost.connections.sql.spec import SqlSpec
from toolhost.errors import InvalidError
from toolhost.text import clip

_Kinds = (
    HeaderKey | QueryKey | Basic | ClientCredentials | AuthorizationCode | SignedJwt | SqlSpec | McpServer
)
AnySpec = Annotated[_Kinds, Field(discriminator="kind")]
KINDS: Mapping[str, type[ConnectionSpec]] = {
    spec.model_fields["kind"].default: spec for spec in get_args(_Kinds)
}


def kind_named(kind: str) -> type[ConnectionSpec]:
    if kind not in KINDS:
        raise InvalidError(f"{clip(kind, 40)!r} is no kind of connection. The kinds are {', '.join(KINDS)}.")
    return KINDS[kind]
