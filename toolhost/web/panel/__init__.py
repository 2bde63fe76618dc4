"""The admin panel. Each module of `pages` that defines a `blueprint` is served under /admin."""

import pkgutil
from importlib import import_module

from flask import Blueprint, Flask, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.web.html.access import public
from toolhost.web.html.responses import finish_response, show_error
from toolhost.web.html.sessions import PANEL_PATH
from toolhost.web.panel import assets, pages
from toolhost.web.panel.access import check_access, open_to_readers
from toolhost.web.panel.first_admin import first_admin_path
from toolhost.web.panel.templating import extend_jinja

__all__ = ["first_admin_path", "register_panel"]


def register_panel(app: Flask) -> None:
    """All hooks are the blueprint's, so that the other interfaces pay nothing for them."""
    extend_jinja(app.jinja_env)

    panel = Blueprint("panel", __name__, url_prefix=PANEL_PATH)
    panel.before_request(check_access)
    panel.after_request(finish_response)
    panel.register_error_handler(Exception, show_error)
    panel.add_url_rule("/", "home", _home, strict_slashes=False)
    panel.add_url_rule("/<path:_path>", "unknown", _unknown, methods=["GET", "POST"])
    for found in pkgutil.walk_packages(pages.__path__, f"{pages.__name__}."):
        if blueprint := getattr(import_module(found.name), "blueprint", None):
            panel.register_blueprint(blueprint)
    app.register_blueprint(panel)

    outside = Blueprint("panel_outside", __name__)
    outside.add_url_rule("/", "root", lambda: redirect(request.script_root + PANEL_PATH))
    outside.add_url_rule("/assets/<path:name>", "asset", assets.serve)
    app.register_blueprint(outside)


@open_to_readers
def _home() -> ResponseReturnValue:
    return redirect(url_for("panel.tools.index"))


@public
def _unknown(_path: str) -> ResponseReturnValue:
    abort(404, "There is no page at this address.")
