"""Connections. Their secrets and tokens never come out."""

from pydantic import Field, RootModel

from toolhost.admin import connections, tools
from toolhost.connections.kinds import AnySpec
from toolhost.connections.personal import ConnectedAccount
from toolhost.connections.service import Tested
from toolhost.connections.sql.catalog import Tables
from toolhost.connections.store import ConnectionRecord
from toolhost.db.paging import Page
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.conditions import IF_MATCH, base_version, tagged
from toolhost.web.endpoints.inputs import Input, Paging
from toolhost.web.endpoints.resource import Resource

resource = Resource("Connections")


class ConnectionSettings(RootModel[AnySpec]):
    """The fields depend on `kind`."""


class ConnectionBindings(Input):
    connection_bindings: dict[str, str] = Field(
        max_length=100, description="Aliases and the names of connections."
    )


@resource.operation("GET /connections")
def list_connections(query: Paging) -> Page[ConnectionRecord]:
    """List the connections, with the tools that use them"""
    return current_host().services.connection_store.list(**dict(query))


@resource.operation("POST /connections", status=201)
def create_connection(body: ConnectionSettings) -> ConnectionRecord:
    """Add a connection"""
    return connections.create(current_host(), current_caller(), body.root)


@resource.operation("GET /connections/<path:name>")
def get_connection(name: str) -> ConnectionRecord:
    """Read a connection"""
    return tagged(current_host().services.connection_store.get(name), connections.version)


@resource.operation("PUT /connections/<path:name>", headers=IF_MATCH)
def update_connection(name: str, body: ConnectionSettings) -> ConnectionRecord:
    """Change or rename a connection"""
    saved = connections.save(current_host(), current_caller(), name, body.root, base_version=base_version())
    return tagged(saved, connections.version)


@resource.operation("DELETE /connections/<path:name>", headers=IF_MATCH)
def delete_connection(name: str) -> None:
    """Delete a connection that no tool uses"""
    connections.delete(current_host(), current_caller(), name, base_version=base_version())


@resource.operation("POST /connections/<path:name>/test")
def check_connection(name: str) -> Tested:
    """Test a connection"""
    return connections.test(current_host(), current_caller(), name)


@resource.operation("POST /connections/<path:name>/disconnect")
def disconnect_connection(name: str) -> ConnectionRecord:
    """Forget a connection's tokens

    Of a personal connection, everyone's.
    """
    return connections.disconnect(current_host(), current_caller(), name)


@resource.operation("GET /connections/<path:name>/accounts")
def list_connected_accounts(name: str, query: Paging) -> Page[ConnectedAccount]:
    """List who has connected an account to a personal connection"""
    services = current_host().services
    return services.personal_accounts.of_connection(services.connection_store.get(name).id, **dict(query))


@resource.operation("DELETE /connections/<path:name>/accounts/<person>")
def disconnect_account(name: str, person: str) -> None:
    """Forget one person's tokens"""
    connections.disconnect(current_host(), current_caller(), name, person)


@resource.operation("GET /connections/<path:name>/tables")
def list_connection_tables(name: str) -> Tables:
    """List the tables of a SQL connection, with their columns"""
    return connections.tables(current_host(), current_caller(), name)


@resource.operation("GET /tools/<tool_name>/connections")
def get_connection_bindings(tool_name: str) -> ConnectionBindings:
    """Read a tool's connection bindings"""
    host = current_host()
    bindings = host.services.connection_store.bindings(host.tools.get(tool_name).id)
    return ConnectionBindings(connection_bindings=tagged(bindings, tools.bindings_version))


@resource.operation("PUT /tools/<tool_name>/connections", headers=IF_MATCH)
def bind_connections(tool_name: str, body: ConnectionBindings) -> ConnectionBindings:
    """Replace a tool's connection bindings"""
    host, bindings = current_host(), body.connection_bindings
    tool_id = host.tools.get(tool_name).id
    connections.replace_bindings(host, current_caller(), tool_id, bindings, base_version=base_version())
    return ConnectionBindings(connection_bindings=tagged(bindings, tools.bindings_version))
