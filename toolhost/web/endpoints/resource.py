"""A blueprint whose views declare their input and output by type, and cannot be reached without a key."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from inspect import getdoc
from typing import Any, TypeVar, get_type_hints

from flask import Blueprint, Response
from pydantic import BaseModel, RootModel

from toolhost.web.endpoints.access import Scope, admit
from toolhost.web.endpoints.inputs import read_body, read_bytes, read_query

View = TypeVar("View", bound=Callable[..., BaseModel | Response | None])
Admit = Callable[[*tuple[Scope, ...]], None]

JSON = "application/json"


class AnyObject(RootModel[dict[str, Any]]):
    """A JSON object in a format that is defined elsewhere."""


@dataclass(frozen=True)
class Operation:
    id: str
    method: str
    rule: str
    """Its whole path, as Flask writes it."""
    docstring: str
    scopes: Sequence[Scope]
    status: int
    query: type[BaseModel] | None
    body: type[BaseModel] | type[bytes] | None
    answer: type[BaseModel] | None
    events: object = None
    """The type of each server-sent event, where it can answer with a stream."""
    headers: Mapping[str, str] = field(default_factory=dict)


class Resource(Blueprint):
    def __init__(
        self, title: str, scope: Scope = "admin", url_prefix: str = "/api/v1", admit: Admit = admit
    ) -> None:
        super().__init__(title.lower().replace(" ", "_"), __name__, url_prefix=url_prefix)
        self.title = title
        self.operations: list[Operation] = []
        self._scope = scope
        self._admit = admit

    def operation(
        self,
        route: str,
        *,
        status: int = 200,
        scopes: Sequence[Scope] = (),
        answer: type[BaseModel] | None = None,
        events: object = None,
        headers: Mapping[str, str] | None = None,
    ) -> Callable[[View], View]:
        """`route` is "METHOD /path". The view's parameters `query` and `body` are filled by their types.

        It returns a model, None for 204, or a Response, whose content `answer` and `events` describe.
        Its docstring is its description in /openapi.json.
        """
        method, path = route.split()

        def register(view: View) -> View:
            hints = get_type_hints(view)
            returned = hints["return"]
            operation = Operation(
                id=view.__name__,
                method=method,
                rule=f"{self.url_prefix}{path}",
                docstring=getdoc(view) or "",
                scopes=scopes or [self._scope],
                status=204 if returned is type(None) else status,
                query=hints.get("query"),
                body=hints.get("body"),
                answer=answer if returned in (Response, type(None)) else returned,
                events=events,
                headers=headers or {},
            )
            self.operations.append(operation)
            self.add_url_rule(path, view_func=_serving(view, operation, self._admit), methods=[method])
            return view

        return register


def json_response(body: BaseModel | bytes, status: int = 200) -> Response:
    return Response(body if isinstance(body, bytes) else body.model_dump_json(), status, content_type=JSON)


def _serving(
    view: Callable[..., BaseModel | Response | None], operation: Operation, admit: Admit
) -> Callable[..., Response]:
    @wraps(view)
    def serve(**arguments: Any) -> Response:
        admit(*operation.scopes)
        if operation.query:
            arguments["query"] = read_query(operation.query)
        if body := operation.body:
            arguments["body"] = read_body(body) if issubclass(body, BaseModel) else read_bytes()
        answer = view(**arguments)
        if answer is None:
            return Response(status=204)
        return answer if isinstance(answer, Response) else json_response(answer, operation.status)

    return serve
