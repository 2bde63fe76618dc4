"""From a request to checked values."""

import json
from codecs import BOM_UTF8
from typing import TypeVar, get_origin

from flask import request
from pydantic import BaseModel, ConfigDict, Field
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge

from toolhost.db.paging import PAGE_SIZE
from toolhost.errors import InvalidError, LimitError
from toolhost.sandbox.values import check_nesting, too_deep
from toolhost.text import well_formed
from toolhost.tools.types.scalars import parse_json
from toolhost.validation import invalid_input

Model = TypeVar("Model", bound=BaseModel)

MAX_PAGE_SIZE = 200
MAX_NESTING = 128
MAX_BRACKETS = 2_000_000
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


class Input(BaseModel):
    """A mistyped field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid")


class Paging(Input):
    after: str | None = Field(default=None, description="The `next` of the page before.")
    limit: int = Field(default=PAGE_SIZE, ge=1, le=MAX_PAGE_SIZE)


class Search(Paging):
    search: str = Field(default="", description="Words that must all occur.")


class Edit(Input):
    base_version: int | None = Field(
        default=None, description="The version that was edited. If there is a newer one, the answer is 409."
    )


def read_bytes() -> bytes:
    data = request.get_data()
    # Werkzeug cuts a chunked body off at the limit, and says nothing.
    if request.content_length is None and len(data) == request.max_content_length:
        raise RequestEntityTooLarge
    return data


def read_json_bytes() -> bytes:
    """Parsed, `[]` takes over twenty times its size, so the limit on bytes is not enough."""
    data = read_bytes()
    if len(data) > MAX_BRACKETS and data.count(b"[") + data.count(b"{") > MAX_BRACKETS:
        raise LimitError(f"A JSON body can have at most {MAX_BRACKETS:,} opening brackets and braces.")
    return data


def read_body(model: type[Model]) -> Model:
    return parse_body(model, read_json_bytes())


def parse_body(model: type[Model], data: bytes) -> Model:
    """JSON whatever the Content-Type, which curl sets to a form's. No body is an empty object."""
    try:
        text = data.removeprefix(BOM_UTF8).decode()
        value = parse_json(text or "{}")
    except ValueError as error:
        raise BadRequest(f"The body is not valid JSON in UTF-8: {error}") from None
    except RecursionError:
        raise too_deep(MAX_NESTING) from None
    if text.count("[") + text.count("{") > MAX_NESTING:
        check_nesting(value, MAX_NESTING)
    with invalid_input("The request's body"):
        return model.model_validate(_writable(value))


def _writable(value: object) -> object:
    """Python's parser takes NaN and half an emoji, which could be neither stored nor sent back."""
    try:
        _encode(value).encode()
    except UnicodeEncodeError:
        return well_formed(value)
    except ValueError:
        raise InvalidError("The request's body holds a number that is not finite.") from None
    return value


def read_query(model: type[Model]) -> Model:
    lists = {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}
    given = {name: values if name in lists else values[-1] for name, values in request.args.lists()}
    with invalid_input("The request's query"):
        return model.model_validate(given)
