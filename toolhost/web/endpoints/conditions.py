"""The conflict check over REST: an answer's ETag is the record's version, and If-Match sends it back."""

from collections.abc import Callable
from typing import TypeVar

from flask import Response, after_this_request, request

from toolhost.errors import InvalidError

Record = TypeVar("Record")

IF_MATCH = {"If-Match": "The ETag that you read. If the record has changed since, the answer is 412."}


def tagged(record: Record, version: Callable[[Record], str]) -> Record:
    @after_this_request
    def add_tag(response: Response) -> Response:
        response.set_etag(version(record))
        return response

    return record


def base_version() -> str | None:
    if "If-Match" not in request.headers or request.if_match.star_tag:
        return None
    # A proxy that compresses an answer makes its tag weak.
    tags = request.if_match.as_set(include_weak=True)
    if len(tags) != 1:
        raise InvalidError("If-Match must hold one ETag.")
    return tags.pop()
