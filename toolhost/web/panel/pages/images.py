"""Uploaded images for the panel's pages, which load nothing from another host, not even a live forum."""

from flask import Blueprint, Response

from toolhost.context import Context
from toolhost.web.current import current_host
from toolhost.web.html.images import image_response
from toolhost.web.panel.access import readable

blueprint = readable(Blueprint("images", __name__, url_prefix="/images"))


@blueprint.get("/<name>")
def show(name: str) -> Response:
    """A live forum is asked as the bot."""
    return image_response(name, lambda: current_host().services.uploads.read(name, Context()))
