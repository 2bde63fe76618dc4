"""Walks every route and command, so that a new one is held to the rule without a new test."""

import inspect
from types import CodeType, FunctionType, ModuleType

import click
from flask import Flask

from tests.support.admin_writes import writes_outside_admin
from tests.support.api import app
from toolhost.accounts.caller import CLI
from toolhost.accounts.keys import KeySpec
from toolhost.admin import keys
from toolhost.cli.root import root

__all__ = ["app"]

RUN_OR_CHAT = {
    *("projects.test_project", "projects.test_project_persona", "projects.run_project_tool"),
    *("running_tools.run_tool", "openapi_tool_server.call_tool", "mcp.serve_mcp", "webhooks.discourse"),
    *("conversations.begin_conversation", "conversations.send_message", "conversations.resume_turn"),
    "openai-style_chat.complete_chat",
    *("panel.chat.say", "panel.chat.resume"),
    *("chat.messages.say", "chat.messages.resume", "chat.messages.stop", "chat.pages.rate"),
    *("testing.run_draft", "testing.replay_run", "testing.run_tests", "panel.saved_tests.run"),
    *("panel.bench.run", "panel.bench.replay", "panel.bench.trace_test", "panel.runs.replay"),
}
# Authlib calls admin/ for those that are logged, where this walk cannot follow. The MCP tests check the log.
OAUTH = {"oauth.register", "oauth.issue_tokens", "oauth.revoke_token", "oauth_consent.authorize"}
ROUTES_THAT_READ = {
    "mcp.refuse_other_methods",
    *("projects.read_project_items", "projects.plan_project_push"),
    *("panel.consent.begin", "chat.connections.begin"),
    *("panel.documents.search", "panel.editing.model_view", "panel.editing.snippets", "panel.unknown"),
    "tools_from_openapi.list_openapi_operations",
    *("panel.scripts.imports", "panel.scripts.used_tools", "libraries.check_library"),
}
COMMANDS_THAT_READ_OR_RUN = {
    "audit",
    "deliveries",
    "tables",
    "usage",
    "list",
    "show",
    "users",
    "versions",
    "search",
    "export",
    "run",
    "test",
    "mcp",
    "serve",
    "doctor",
}
COMMANDS_OF_PROJECTS = {"init", "diff", "pull", "push"}
ROUTES_OF_PROJECTS = {"projects.push_project", "projects.note_project_pull"}
"""They reach admin/ through an object, which this walk cannot follow. tests/project reads their entries."""
COMMANDS_ON_A_WHOLE_DATABASE = {"backup", "restore"}


def names_in(code):
    nested = (name for each in code.co_consts if isinstance(each, CodeType) for name in names_in(each))
    return {*code.co_names, *nested}


def reaches_audit(function, seen=()):
    """Whether it leads, through functions of the interfaces and of admin/, to an entry in the audit log."""
    function = inspect.unwrap(function)
    module = function.__module__
    if function in seen or not module.startswith(("toolhost.web", "toolhost.cli", "toolhost.admin")):
        return False
    names = names_in(function.__code__)
    if module.startswith("toolhost.admin") and "audit_log" in names:
        return True
    used = [function.__globals__.get(name) for name in names]
    used += [getattr(each, name, None) for each in used if isinstance(each, ModuleType) for name in names]
    return any(reaches_audit(each, (*seen, function)) for each in used if isinstance(each, FunctionType))


def commands(group, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        else:
            yield (*path, name), command


def test_every_route_that_changes_something_goes_through_admin(app):
    changing = {
        rule.endpoint for rule in app.url_map.iter_rules() if rule.methods - {"GET", "HEAD", "OPTIONS"}
    }
    others = {name for name in changing if not reaches_audit(app.view_functions[name])}
    assert others == RUN_OR_CHAT | OAUTH | ROUTES_THAT_READ | ROUTES_OF_PROJECTS


def test_the_watch_on_the_web_tests_sees_a_route_that_also_writes_by_itself(host):
    site = Flask(__name__)

    @site.post("/")
    def both():
        keys.create(host, CLI, KeySpec(name="Shop"))
        host.services.site.update(title="Unlogged")
        return ""

    with writes_outside_admin(host) as found:
        site.test_client().post("/")
    assert found == {("both", "site")}


def test_every_command_that_changes_something_goes_through_admin():
    exempt = COMMANDS_THAT_READ_OR_RUN | COMMANDS_ON_A_WHOLE_DATABASE | COMMANDS_OF_PROJECTS
    others = [path for path, command in commands(root) if not reaches_audit(command.callback)]
    assert [" ".join(path) for path in others if path[-1] not in exempt] == []
