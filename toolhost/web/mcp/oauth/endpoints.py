"""The routes that a client calls by itself. No cookie counts here."""

import time

from flask import Blueprint, Response, abort, jsonify, request
from flask.typing import ResponseReturnValue
from pydantic import ValidationError

from toolhost.accounts.oauth_clients import MAX_METADATA_BYTES, ClientMetadata
from toolhost.errors import RateLimitedError
from toolhost.validation import describe
from toolhost.web.current import current_address, current_host
from toolhost.web.endpoints.browsers import allow_browsers
from toolhost.web.endpoints.inputs import read_bytes
from toolhost.web.mcp.oauth import discovery

REGISTRATIONS_PER_HOUR = 60

blueprint = Blueprint("oauth", __name__)
blueprint.after_request(allow_browsers)


@blueprint.before_request
def _admit() -> None:
    discovery.issuer()
    request.max_content_length = MAX_METADATA_BYTES


@blueprint.errorhandler(RateLimitedError)
def _ask_to_wait(error: RateLimitedError) -> ResponseReturnValue:
    body = jsonify(error="temporarily_unavailable", error_description=str(error))
    return body, 429, {"Retry-After": str(error.retry_after)}


@blueprint.get(discovery.RESOURCE_METADATA_PATH)
def describe_resource() -> Response:
    return jsonify(discovery.resource_metadata())


@blueprint.get("/.well-known/oauth-authorization-server")
@blueprint.get("/.well-known/oauth-authorization-server/<path:path>")
def describe_server(path: str | None = None) -> Response:
    """For a site under a path, RFC 8414 puts that path last."""
    if path is not None and not discovery.is_issuers_path(path):
        abort(404)
    return jsonify(discovery.server_metadata())


@blueprint.post("/oauth/register")
def register() -> ResponseReturnValue:
    """RFC 7591, open to anyone. A client can do nothing until a person allows it."""
    services = current_host().services
    services.rate_limits.hit(f"oauth register {current_address()}", REGISTRATIONS_PER_HOUR, 3600)
    try:
        metadata = ClientMetadata.model_validate_json(read_bytes())
    except ValidationError as error:
        is_about_redirects = error.errors()[0]["loc"][:1] == ("redirect_uris",)
        code = "invalid_redirect_uri" if is_about_redirects else "invalid_client_metadata"
        return jsonify(error=code, error_description=describe(error)), 400
    client_id, secret = services.oauth_clients.register(metadata)
    answer = metadata.model_dump(exclude_none=True) | {
        "client_id": client_id,
        "client_id_issued_at": int(time.time()),
        "scope": discovery.SCOPE,
        **({"client_secret": secret, "client_secret_expires_at": 0} if secret else {}),
    }
    return jsonify(answer), 201, {"Cache-Control": "no-store"}


@blueprint.post("/oauth/token")
def issue_tokens() -> Response:
    from toolhost.web.mcp.oauth.provider import Provider

    return Provider(current_host().services.oauth_clients.find).create_token_response()


@blueprint.post("/oauth/revoke")
def revoke_token() -> Response:
    from toolhost.web.mcp.oauth.provider import Provider

    return Provider(current_host().services.oauth_clients.find).create_endpoint_response("revocation")
