"""One operation of an API, and the inputs that its tool takes."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from toolhost.errors import InvalidError
from toolhost.text import clip
from toolhost.tools.from_openapi.credentials import Credential, credential_in
from toolhost.tools.from_openapi.document import Document
from toolhost.tools.from_openapi.names import identifier, unused
from toolhost.tools.from_openapi.outline import ApiParameter, Encoding, Media, RequestBody
from toolhost.tools.from_openapi.schemas import Schemas, as_parameter
from toolhost.tools.types.model import Parameter, ValueType
from toolhost.tools.types.wording import sentences

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_JSON = re.compile(r"application/([\w.-]+\+)?json", re.ASCII)
_SET_BY_US = {"accept", "accept-encoding", "content-length", "content-type", "host"}
# Every JavaScript object has these, so `params.constructor` would never be missing.
_INHERITED = {
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
}

Location = Literal["path", "query", "header", "body", "whole body"]


@dataclass(frozen=True)
class Input:
    parameter: Parameter
    """Its name is a JavaScript identifier."""
    location: Location
    wire_name: str
    encoding: Encoding | None
    """None for JSON."""


@dataclass(frozen=True)
class Body:
    media_type: str
    media: Media
    required: bool
    description: str


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    parameters: list[ApiParameter]
    body: Body | None
    credentials: list[Credential]

    def with_credential(self, added: Credential) -> "Operation":
        """It takes the place of one that is sent in the same way."""
        place = (added.location, added.name.lower())
        others = [one for one in self.credentials if (one.location, one.name.lower()) != place]
        if any(one.alias == added.alias for one in others):
            raise InvalidError(f"The file already has authentication with the alias {added.alias}.")
        return replace(self, credentials=[*others, added])

    def inputs(self, document: Document) -> tuple[list[Input], list[str]]:
        """With notes on what the tool will not check."""
        is_multipart = self.body is not None and self.body.media_type == MULTIPART
        schemas, inputs = Schemas(document, takes_files=is_multipart), _Inputs()
        declared = {one.name: one for one in self.parameters if one.location == "path"}
        for name in dict.fromkeys(PLACEHOLDER.findall(self.path)):
            one = declared.get(name)
            kind = schemas.type_of((one and one.shape) or {"type": "string"})
            inputs.add(kind, "path", name, True, one.description if one else "", Encoding())
        for one in self.parameters:
            if one.location in ("query", "header") and not self._is_set_by_us(one):
                media = next(iter(one.content.values()), None)
                kind = schemas.type_of((media or one).shape or {"type": "string"})
                inputs.add(
                    kind, one.location, one.name, one.required, one.description, None if media else one
                )
        if self.body:
            self._add_body(inputs, self.body, schemas.type_of(self.body.media.shape))
        return inputs.added, list(dict.fromkeys(schemas.notes))

    def _is_set_by_us(self, parameter: ApiParameter) -> bool:
        name = parameter.name.lower()
        return (
            credential_in(parameter) is not None
            or any((one.location, one.name.lower()) == (parameter.location, name) for one in self.credentials)
            or (parameter.location == "header" and name in _SET_BY_US)
        )

    def _add_body(self, inputs: "_Inputs", body: Body, kind: ValueType) -> None:
        # A GET has no body. Servers that describe one read its fields from the query too.
        in_query = self.method == "GET"
        if not kind.fields or (kind.item_type and not in_query):
            if not in_query:
                inputs.add(kind, "whole body", "body", body.required, body.description, None)
            return
        for field in kind.fields:
            encoding = body.media.encoding.get(field.name) if body.media_type == FORM else None
            if in_query:
                inputs.add(field, "query", field.name, field.required, "", encoding or Encoding())
            else:
                sent = _never_null(field) if body.media_type in (FORM, MULTIPART) else field
                if sent.nullable and not field.required and self.method in ("PATCH", "PUT"):
                    # Some models fill what they have no value for with null.
                    warned = sentences(sent.description, "Give null only to clear it.")
                    sent = sent.model_copy(update={"description": warned})
                inputs.add(sent, "body", field.name, field.required, "", encoding)


def _never_null(kind: ValueType) -> ValueType:
    """Only JSON has a way to send null."""
    return kind.model_copy(update={"nullable": False})


class _Inputs:
    def __init__(self) -> None:
        self.added: list[Input] = []

    def add(
        self,
        kind: ValueType,
        location: Location,
        wire_name: str,
        required: bool,
        description: str,
        encoding: Encoding | None,
    ) -> None:
        name, taken = identifier(wire_name), {one.parameter.name for one in self.added}
        if not name[:1].isalpha() or name in taken or name in _INHERITED:
            name = unused(identifier(f"{location} {name}"), taken)
        if location in ("path", "query", "header"):
            kind = _never_null(kind)
        self.added.append(
            Input(as_parameter(kind, name, required, description), location, wire_name, encoding)
        )


def read_body(document: Document, node: object) -> Body | None:
    body = RequestBody.model_validate(document.resolved(node))
    offered = {name.partition(";")[0].strip().lower(): media for name, media in body.content.items()}
    if not offered:
        return None
    if "*/*" in offered:
        offered.setdefault("application/json", offered["*/*"])
    for media_type in ("application/json", *filter(_JSON.fullmatch, offered), FORM, MULTIPART):
        if media_type in offered:
            return Body(media_type, offered[media_type] or Media(), body.required, body.description)
    raise InvalidError(f"Its body is {clip(', '.join(offered), 100)}, not JSON or a form.")
