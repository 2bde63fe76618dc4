"""The REST API, a blueprint for each resource. `register_api` also adds MCP and the OpenAI-style routes."""

from flask import Flask

from toolhost.web.endpoints.docs_page import docs_blueprint
from toolhost.web.endpoints.errors import register_error_handlers
from toolhost.web.mcp import route as mcp
from toolhost.web.openai import routes as openai
from toolhost.web.rest import (
    admins,
    automations,
    connections,
    conversations,
    documents,
    forum,
    forum_connection,
    import_export,
    keys,
    libraries,
    mcp_clients,
    mcp_servers,
    members,
    models,
    openapi_tools,
    packages,
    persona_tests,
    personas,
    project,
    run,
    runs,
    secrets,
    site,
    storage,
    testing,
    tool_server,
    tools,
    uploads,
    usage,
    variables,
)

# In the order of the API's docs page.
RESOURCES = (
    run.resource,
    conversations.resource,
    tool_server.resource,
    openai.resource,
    mcp.resource,
    tools.resource,
    libraries.resource,
    testing.resource,
    runs.resource,
    packages.resource,
    documents.resource,
    storage.resource,
    uploads.resource,
    personas.resource,
    persona_tests.resource,
    automations.resource,
    import_export.resource,
    project.resource,
    openapi_tools.resource,
    secrets.resource,
    variables.resource,
    connections.resource,
    mcp_servers.resource,
    models.resource,
    usage.resource,
    keys.resource,
    mcp_clients.resource,
    admins.resource,
    members.resource,
    site.resource,
    forum_connection.resource,
    forum.resource,
)


def register_api(app: Flask) -> None:
    for resource in RESOURCES:
        app.register_blueprint(resource)
    register_error_handlers(app)
    app.register_blueprint(docs_blueprint(RESOURCES))
