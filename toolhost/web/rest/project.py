"""What `toolhost pull`, `diff`, `push`, `test` and `run` ask of a site with --server."""

from flask import Response, request

from toolhost.personas.testing.comparison import Report
from toolhost.project.local import LocalSite
from toolhost.project.messages import (
    Checks,
    Items,
    Keys,
    PersonaSuite,
    Plan,
    Proposal,
    Pulled,
    Push,
    Pushed,
    SiteState,
    Suite,
    Trial,
    Tried,
)
from toolhost.project.persona_tests import run_suite
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.resource import Resource
from toolhost.web.endpoints.streams import event_stream

resource = Resource("Projects")

MAX_REQUEST_BYTES = 256_000_000
"""A first push holds every test, document and package."""


@resource.before_request
def _allow_large_bodies() -> None:
    request.max_content_length = MAX_REQUEST_BYTES


@resource.operation("GET /project")
def get_project_state() -> SiteState:
    """List the digest of each item that a project's folder can hold"""
    return LocalSite(current_host(), current_caller()).state()


@resource.operation("POST /project/items")
def read_project_items(body: Keys) -> Items:
    """Read items for a project's folder"""
    return LocalSite(current_host(), current_caller()).items(body)


@resource.operation("POST /project/pulled")
def note_project_pull(body: Pulled) -> None:
    """Note what a folder has pulled, so that it may push over it"""
    LocalSite(current_host(), current_caller()).note_pull(body)


@resource.operation("POST /project/plan")
def plan_project_push(body: Proposal) -> Plan:
    """Say what a push would change, and what the site lacks"""
    return LocalSite(current_host(), current_caller()).plan(body)


@resource.operation("POST /project/push")
def push_project(body: Push) -> Pushed:
    """Replay a folder's tests, and store all of its changes or none

    If a test fails, the answer is 200 with the results, and `stored` is false.
    """
    return LocalSite(current_host(), current_caller()).push(body)


@resource.operation("POST /project/test")
def test_project(body: Suite) -> Checks:
    """Replay a folder's tests, and store nothing"""
    return LocalSite(current_host(), current_caller()).test(body)


@resource.operation("POST /project/test-persona", events=Report)
def test_project_persona(body: PersonaSuite) -> Response:
    """Run the tests of a folder's persona on the site's models

    That can outlast a proxy's patience, so each trial gives an event of `null`, and the last the report.
    """
    reports = run_suite(current_host(), current_caller(), body)
    return event_stream(
        ("null" if one.trials_left else one.model_dump_json() for one in reports), reports.close
    )


@resource.operation("POST /project/run")
def run_project_tool(body: Trial) -> Tried:
    """Run a tool of a folder, with the site's secrets and connections"""
    return LocalSite(current_host(), current_caller()).run(body)
