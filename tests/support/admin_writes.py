"""Watches the SQL of every request in the web tests for an admin's change that is made outside admin/."""

import re
import sys
from contextlib import contextmanager
from traceback import walk_stack

from flask import has_request_context, request
from sqlalchemy import event

_WRITE = re.compile(r'(?:INSERT INTO|UPDATE|DELETE FROM) "?(\w+)')
# What runs, turns and requests leave behind. A new table is an admin's until it is listed here.
_NOT_AN_ADMINS = re.compile(
    r"runs|run_tall\w+|conversation\w*|storage_\w+|upload\w*|attachments|forum_\w+|job_\w+|leases|data_keys"
    r"|rate_windows|idempotent_requests|error_log|model_usage|daily_spending|budget_holds|webhook_deliveries"
    r"|automation_firings|connection_tokens|admin_sessions|oauth_clients|oauth_tokens|mcp_cancellations"
)
_USE_OF_A_KEY = re.compile(
    r"UPDATE (api_keys SET last_used_at|oauth_authorizations SET (last_used|expires)_at)"
)
_ALLOWED_MODULES = ("toolhost.admin.", "toolhost.bindings.")
"""A script with the edit_personas grant changes a persona through its binding."""


@contextmanager
def writes_outside_admin(host):
    found = set()

    def check(_connection, _cursor, statement, *_rest):
        written = _WRITE.match(statement)
        if not (written and has_request_context()) or _NOT_AN_ADMINS.fullmatch(written[1]):
            return
        modules = (frame.f_globals.get("__name__", "") for frame, _line in walk_stack(sys._getframe()))
        is_use_of_a_key = _USE_OF_A_KEY.match(statement)
        if not (is_use_of_a_key or any(name.startswith(_ALLOWED_MODULES) for name in modules)):
            found.add((request.endpoint, written[1]))

    engine = host.services.database.engine
    event.listen(engine, "before_cursor_execute", check)
    try:
        yield found
    finally:
        event.remove(engine, "before_cursor_execute", check)
