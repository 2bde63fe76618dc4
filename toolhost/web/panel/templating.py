"""What every template can call."""

from urllib.parse import quote, urlencode

from flask import request
from jinja2 import Environment

from toolhost.text import counted, dollars
from toolhost.web.current import current_host
from toolhost.web.html.access import csrf_token
from toolhost.web.html.problems import plainly
from toolhost.web.panel import formats
from toolhost.web.panel.access import can_edit, may_open, signed_in_admin
from toolhost.web.panel.assets import asset_url
from toolhost.web.panel.navigation import library_url, navigation
from toolhost.web.panel.needs import (
    left_to_do,
    mcp_tools,
    unbound_aliases,
    unready_connections,
    unset_variables,
)
from toolhost.web.panel.snippets import persona_snippets
from toolhost.web.panel.trace import trace_of


def url_with(**changes: str | None) -> str:
    """This page's address with some of its query changed."""
    query = {name: value for name, value in {**request.args.to_dict(), **changes}.items() if value}
    return f"{request.script_root}{quote(request.path)}?{urlencode(query)}".removesuffix("?")


def max_file_bytes() -> int:
    return current_host().settings.limits.upload_bytes


def extend_jinja(environment: Environment) -> None:
    environment.trim_blocks = environment.lstrip_blocks = True
    functions = (asset_url, can_edit, csrf_token, may_open, navigation, signed_in_admin, url_with)
    views = (
        left_to_do,
        library_url,
        max_file_bytes,
        mcp_tools,
        unbound_aliases,
        unset_variables,
        unready_connections,
        persona_snippets,
        trace_of,
    )
    environment.globals.update({each.__name__: each for each in functions + views})
    filters = (
        formats.ago,
        formats.coloured_json,
        counted,
        dollars,
        formats.duration,
        formats.number,
        plainly,
        formats.pretty_json,
        formats.shortened,
        formats.size,
    )
    environment.filters.update({each.__name__: each for each in filters})
