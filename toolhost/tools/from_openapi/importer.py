"""Stores the picked operations as tools: all of them, or none."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from toolhost.db.database import Database
from toolhost.db.secrets import SecretBindingRow, secret_row
from toolhost.errors import ConflictError, InvalidError
from toolhost.text import clip
from toolhost.tools.from_openapi.api import Api
from toolhost.tools.from_openapi.credentials import added_credential
from toolhost.tools.from_openapi.script import write_script
from toolhost.tools.spec import ToolSpec
from toolhost.tools.store import ToolStore
from toolhost.validation import BaseUrl, invalid_input

MAX_TOOLS_AT_ONCE = 200


class Choices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    operations: list[str] = Field(min_length=1, max_length=MAX_TOOLS_AT_ONCE)
    """By their `tool_name` in the listing."""
    base_url: BaseUrl | None = None
    """In place of the file's."""
    prefix: Annotated[str, Field(pattern=r"^[A-Za-z0-9_]*$", max_length=30)] = ""
    secrets: dict[str, str] = {}
    """Names of stored secrets, by alias."""
    approve_writes: bool = True
    auth: str | None = None
    """Authentication that the file does not declare, as `added_credential` takes it."""
    allow_private: bool = False
    """Makes the base URL's host a private host of each tool."""


class CreatedTool(BaseModel):
    id: int
    tool_name: str
    unbound_aliases: list[str] = Field(description="The tool runs once each of these has a secret.")
    notes: list[str] = Field(default=[], description="What the file asks for and only the API will check.")


def create_tools(
    api: Api, choices: Choices, store: ToolStore, database: Database, author: str
) -> list[CreatedTool]:
    if choices.base_url is None:
        if not api.base_url:
            raise InvalidError("The file does not give the API's whole address. Give a base URL.")
        with invalid_input("The file's server"):
            choices = Choices.model_validate({**dict(choices), "base_url": api.base_url})
    made = [_spec(api, name, choices) for name in dict.fromkeys(choices.operations)]
    specs = [spec for spec, _ in made]
    aliases = {*api.listing().secret_aliases, *(alias for spec in specs for alias in spec.secret_aliases)}
    if unknown := choices.secrets.keys() - aliases:
        raise InvalidError(f"The API has no secret alias {clip(min(unknown), 100)!r}.")
    for spec in specs:
        store.check_syntax(spec.script)
    with database.write() as session:
        secret_ids = {alias: secret_row(session, name).id for alias, name in choices.secrets.items()}
        return [_store(session, store, spec, notes, secret_ids, author) for spec, notes in made]


def _spec(api: Api, name: str, choices: Choices) -> tuple[ToolSpec, list[str]]:
    assert choices.base_url is not None
    listed, operation = api.operation(name)
    if choices.auth:
        operation = operation.with_credential(added_credential(choices.auth))
    aliases = dict.fromkeys(one.alias for one in operation.credentials)
    host = urlsplit(choices.base_url).netloc
    tool_name = f"{choices.prefix.rstrip('_')}_{name}".lstrip("_")
    summary = listed.summary or clip(listed.description or f"{listed.method} {listed.path}", 255)
    reads = operation.method == "GET"
    with invalid_input(f"{name} cannot become a tool"):
        inputs, notes = operation.inputs(api.document)
        spec = ToolSpec.model_validate(
            {
                "name": tool_name.replace("_", " ").capitalize(),
                "tool_name": tool_name,
                "summary": summary,
                "description": "\n\n".join(dict.fromkeys(filter(None, [listed.summary, listed.description])))
                or summary,
                "parameters": [one.parameter for one in inputs],
                "script": write_script(operation, inputs, choices.base_url),
                "secret_contracts": [{"alias": alias} for alias in aliases],
                "allowed_hosts": [host],
                "private_hosts": [_with_port(choices.base_url)] if choices.allow_private else [],
                "parallel_safe": reads,
                "requires_approval": choices.approve_writes and not reads,
            }
        )
    return spec, notes


def _with_port(base_url: str) -> str:
    """A host without one would open every service on that machine."""
    url = urlsplit(base_url)
    return url.netloc if url.port else f"{url.netloc}:{443 if url.scheme == 'https' else 80}"


def _store(
    session: Session,
    store: ToolStore,
    spec: ToolSpec,
    notes: list[str],
    secret_ids: dict[str, int],
    author: str,
) -> CreatedTool:
    try:
        tool = store.save_in(session, spec, author=author)
    except ConflictError as error:
        raise ConflictError(f"{error} Leave that operation out, or give the new tools a prefix.") from None
    session.add_all(
        SecretBindingRow(tool_id=tool.id, alias=alias, secret_id=secret_ids[alias])
        for alias in spec.secret_aliases
        if alias in secret_ids
    )
    unbound = [alias for alias in spec.secret_aliases if alias not in secret_ids]
    return CreatedTool(id=tool.id, tool_name=spec.tool_name, unbound_aliases=unbound, notes=notes)
