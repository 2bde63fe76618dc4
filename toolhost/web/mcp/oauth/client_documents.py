"""A client whose id is an https URL describes itself there, and need not register."""

import logging
from typing import Literal

from pydantic import ValidationError

from toolhost.accounts.oauth_clients import MAX_METADATA_BYTES, ClientMetadata, OAuthClient
from toolhost.accounts.people import Person
from toolhost.egress.messages import Request, Url
from toolhost.egress.permit import Permit
from toolhost.errors import BlockedError, HttpError, InvalidError, LimitError
from toolhost.services import Services
from toolhost.validation import describe

logger = logging.getLogger(__name__)

MAX_URL_LENGTH = 500
SECONDS = 5
FETCHES_PER_MINUTE = 20


class _Document(ClientMetadata):
    client_id: str
    # It is public, so it can share no secret with us.
    token_endpoint_auth_method: Literal["none"] = "none"


def fetch_client(services: Services, person: Person, client_id: str) -> OAuthClient:
    """Only for someone who is signed in, so that a stranger cannot make this server send requests."""
    url = document_url(client_id)
    services.rate_limits.hit(f"client documents {person.reference}", FETCHES_PER_MINUTE, 60)
    request = Request("GET", url, {"Accept": "application/json"})
    try:
        response = services.egress.send(request, Permit.for_host(None, SECONDS, MAX_METADATA_BYTES))
    except (BlockedError, HttpError, LimitError) as error:
        # The cause can tell of this server's network, such as which names exist there and their addresses.
        logger.warning("The metadata document %s could not be read: %s", client_id, error)
        raise InvalidError(
            "The client's metadata document could not be read. It must be at a public address, come within "
            f"{SECONDS} s and have at most {MAX_METADATA_BYTES:,} bytes. The server's log has the cause."
        ) from None
    if response.status != 200:
        raise InvalidError(f"{url.authority} answered {response.status} for the client's metadata document.")
    try:
        document = _Document.model_validate_json(response.body)
    except ValidationError as error:
        raise InvalidError(f"The client's metadata document is not valid: {describe(error)}") from None
    if document.client_id != client_id:
        raise InvalidError("The client's metadata document has a client_id other than its own URL.")
    return OAuthClient(client_id=client_id, metadata=ClientMetadata(**dict(document)))


def document_url(client_id: str) -> Url:
    """Parsing must change nothing, which rules out dot segments, a fragment and a username."""
    url = Url.parse(client_id)
    if str(url) != client_id or url.target.partition("?")[0] == "/" or len(client_id) > MAX_URL_LENGTH:
        raise InvalidError(
            f"A URL as client_id must be a plain one of at most {MAX_URL_LENGTH} characters, with a path."
        )
    return url
