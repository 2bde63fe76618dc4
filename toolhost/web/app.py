"""The app factory: every interface on one port."""

from flask import Flask
from werkzeug.routing import IntegerConverter

from toolhost.host import Toolhost
from toolhost.operations.node import Node
from toolhost.settings import BUNDLED
from toolhost.web.chat import register_chat
from toolhost.web.endpoints.shortcuts import with_shortcuts
from toolhost.web.health import health_blueprint
from toolhost.web.html.sessions import CookieSessions
from toolhost.web.mcp.oauth import consent, endpoints
from toolhost.web.mcp.route import mcp_shortcut
from toolhost.web.panel import register_panel
from toolhost.web.people import account, mcp_clients, providers, sign_in
from toolhost.web.rest import register_api
from toolhost.web.rest.run import run_shortcut
from toolhost.web.server.proxies import behind_proxies
from toolhost.web.uploads import uploads_blueprint
from toolhost.web.webhooks import webhooks_blueprint

MAX_REQUEST_BYTES = 32_000_000


class _StorableInteger(IntegerConverter):
    """A number that no column can hold matches no route, so it never reaches a query."""

    regex = "[0-9]{1,18}"


def create_app(host: Toolhost, node: Node | None = None) -> Flask:
    app = Flask(
        "toolhost",
        static_folder=str(BUNDLED / "static"),
        static_url_path="/static",
        template_folder=str(BUNDLED / "templates"),
    )
    app.extensions["toolhost"] = host
    app.url_map.converters["int"] = _StorableInteger
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.secret_key = host.services.cipher.derive("panel sessions")
    app.session_interface = CookieSessions(https=host.settings.public_url.startswith("https:"))
    routes = with_shortcuts(app.wsgi_app, host, run_shortcut, mcp_shortcut)
    app.wsgi_app = behind_proxies(routes, host.settings)  # type: ignore[method-assign, assignment]

    app.register_blueprint(health_blueprint(node))
    register_api(app)
    register_panel(app)
    register_chat(app)
    for pages in (sign_in, providers, account, mcp_clients, consent):
        app.register_blueprint(pages.blueprint)
    app.register_blueprint(endpoints.blueprint)
    app.register_blueprint(uploads_blueprint(host.services.uploads))
    app.register_blueprint(webhooks_blueprint)
    return app
