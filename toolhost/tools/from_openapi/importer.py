"""Stores the picked operations as tools: all of them, or none."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from toolhost.connections.store import ConnectionStore
from toolhost.db.database import Database
from toolhost.db.secrets import SecretBindingRow, secret_row
from toolhost.errors import ConflictError, InvalidError
from toolhost.text import clip
from toolhost.tools.from_openapi.api import Api
from toolhost.tools.from_openapi.connections import command_for, new_connection
from toolhost.tools.from_openapi.credentials import Credential, added_credential
from toolhost.tools.from_openapi.script import write_script
from toolhost.tools.spec import Tags, ToolSpec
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
    tags: Tags = ()
    secrets: dict[str, str] = {}
    """Names of stored secrets, by alias."""
    connections: dict[str, str] = {}
    """Names of connections, by alias. A new one is made from the file and the alias's secret."""
    client_ids: dict[str, str] = {}
    """By alias, for OAuth 2 connections that are to be made. Each is named as its alias, unless given."""
    approve_writes: bool = True
    auth: str | None = None
    """Authentication that the file does not declare, as `added_credential` takes it."""
    allow_private: bool = False
    """Makes the base URL's host a private host of each tool."""

    @property
    def connection_names(self) -> dict[str, str]:
        return {alias: alias for alias in self.client_ids} | self.connections


def by_alias(pairs: Iterable[str]) -> dict[str, str]:
    """Each is ALIAS:VALUE."""
    return dict(pair.partition(":")[::2] for pair in pairs)


class CreatedTool(BaseModel):
    id: int
    tool_name: str
    unbound_aliases: list[str] = Field(description="The tool runs once each of these has a secret.")
    notes: list[str] = Field(default=[], description="What the file asks for and only the API will check.")
    connection: str | None = Field(default=None, description="The one that is bound to it.")
    connection_command: str | None = Field(default=None, description="Adds the one that it still needs.")


@dataclass(frozen=True)
class _Made:
    spec: ToolSpec
    notes: list[str]
    connected: Credential | None


def create_tools(
    api: Api, choices: Choices, store: ToolStore, database: Database, author: str
) -> list[CreatedTool]:
    if choices.base_url is None:
        if not api.base_url:
            raise InvalidError("The file does not give the API's whole address. Give a base URL.")
        with invalid_input("The file's server"):
            choices = Choices.model_validate({**dict(choices), "base_url": api.base_url})
    made = [_spec(api, name, choices) for name in dict.fromkeys(choices.operations)]
    aliases = {*api.listing().secret_aliases}
    aliases.update(alias for one in made for alias in (*one.spec.secret_aliases, *one.spec.connections))
    if unknown := {*choices.secrets, *choices.connection_names} - aliases:
        raise InvalidError(f"The API has no secret alias {clip(min(unknown), 100)!r}.")
    uses = defaultdict(list)
    for one in made:
        store.check_syntax(one.spec.script)
        if one.connected:
            uses[one.connected.alias].append(one.connected)
    assert choices.base_url is not None
    connections, names = ConnectionStore(database), choices.connection_names
    with database.write() as session:
        secret_ids = {alias: secret_row(session, name).id for alias, name in choices.secrets.items()}
        created = [_store(session, store, one.spec, one.notes, secret_ids, author) for one in made]
        session.flush()
        for alias in sorted(uses.keys() & names.keys()):
            _provide_connection(connections, uses[alias], choices)
        for tool, one in zip(created, made, strict=True):
            for alias in one.spec.connections:
                if alias in names:
                    tool.connection = names[alias]
                    connections.replace_bindings(tool.id, {alias: names[alias]})
                else:
                    tool.connection_command = command_for(uses[alias], choices.base_url)
        return created


def _provide_connection(connections: ConnectionStore, uses: list[Credential], choices: Choices) -> None:
    assert choices.base_url is not None
    alias, private = uses[0].alias, [_with_port(choices.base_url)] if choices.allow_private else []
    name = choices.connection_names[alias]
    given = {"secret": choices.secrets.get(alias), "client_id": choices.client_ids.get(alias)}
    if not connections.find(name):
        connections.save(new_connection(uses, choices.base_url, name=name, private_hosts=private, **given))
    elif any(given.values()):
        raise ConflictError(
            f"A connection named {name} exists. To use it, give no secret or client id for {alias}; "
            "to make another, give another name."
        )


def _connected(name: str, credentials: list[Credential], choices: Choices) -> Credential | None:
    """The one that a connection sends: as chosen, or else OAuth 2 that was given no token as a secret."""
    chosen = [one for one in credentials if one.alias in choices.connection_names]
    if chosen[1:]:
        raise InvalidError(f"{name} needs several credentials at once, and only one can be a connection.")
    with_flow = (one for one in credentials if one.flow and one.alias not in choices.secrets)
    return chosen[0] if chosen else next(with_flow, None)


def _spec(api: Api, name: str, choices: Choices) -> _Made:
    assert choices.base_url is not None
    listed, operation = api.operation(name)
    if choices.auth:
        operation = operation.with_credential(added_credential(choices.auth))
    connected = _connected(name, list(operation.credentials), choices)
    connection = connected.alias if connected else None
    aliases = dict.fromkeys(one.alias for one in operation.credentials if one.alias != connection)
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
                "tags": choices.tags,
                "description": "\n\n".join(dict.fromkeys(filter(None, [listed.summary, listed.description])))
                or summary,
                "parameters": [one.parameter for one in inputs],
                "script": write_script(operation, inputs, choices.base_url, connection),
                "connections": [connection] if connection else [],
                "secret_contracts": [{"alias": alias} for alias in aliases],
                "allowed_hosts": [host],
                "private_hosts": [_with_port(choices.base_url)] if choices.allow_private else [],
                "parallel_safe": reads,
                "read_only": reads,
                "requires_approval": choices.approve_writes and not reads,
            }
        )
    return _Made(spec, notes, connected)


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
