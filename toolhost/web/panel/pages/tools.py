from flask import Blueprint, render_template

from toolhost.web.panel.access import readable

blueprint = readable(Blueprint("tools", __name__, url_prefix="/tools"))


@blueprint.get("")
def index() -> str:
    return render_template("layout.html")
