"""A persona's tests."""

from flask import Response
from pydantic import Field

from toolhost.admin import persona_tests
from toolhost.db.paging import Page
from toolhost.personas.testing.case import Case
from toolhost.personas.testing.comparison import Report, TrialOptions, finished
from toolhost.personas.testing.store import StoredCase
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.conditions import IF_MATCH, base_version, tagged
from toolhost.web.endpoints.inputs import Input
from toolhost.web.endpoints.resource import Resource, json_response
from toolhost.web.endpoints.streams import event_stream

resource = Resource("Persona tests")


class KeptTurn(Input):
    name: str = Field(default="", description="Without one, it is named after the question.")
    turn: int | None = Field(default=None, description="Null for the latest.")


class PersonaTestRun(TrialOptions):
    only: list[str] = Field(default=[], description="The names of the tests to run. Empty for all.")
    stream: bool = Field(default=False, description="Send the report as an event after each trial.")


@resource.operation("POST /conversations/<path:conversation_id>/tests", status=201)
def keep_conversation(conversation_id: str, body: KeptTurn) -> StoredCase:
    """Keep a conversation as a test of its persona"""
    kept = persona_tests.keep(current_host(), current_caller(), conversation_id, **dict(body))
    return tagged(kept, persona_tests.version)


@resource.operation("GET /personas/<path:name>/tests")
def list_persona_tests(name: str) -> Page[StoredCase]:
    """List a persona's tests"""
    return Page(items=current_host().cases.of(_id_of(name)))


@resource.operation("POST /personas/<path:name>/tests", status=201)
def create_persona_test(name: str, body: Case) -> StoredCase:
    """Write a test"""
    return tagged(
        persona_tests.save(current_host(), current_caller(), _id_of(name), body), persona_tests.version
    )


@resource.operation("POST /personas/<path:name>/tests/run", answer=Report, events=Report)
def run_persona_tests(name: str, body: PersonaTestRun) -> Response:
    """Run a persona's tests

    Real models are asked, and paid for. No tool runs, and no conversation is stored.
    """
    reports = persona_tests.run(current_host(), current_caller(), name, body, body.only)
    if body.stream:
        return event_stream((report.model_dump_json() for report in reports), reports.close)
    return json_response(finished(reports))


@resource.operation("GET /personas/<path:name>/tests/<int:test_id>")
def get_persona_test(name: str, test_id: int) -> StoredCase:
    """Read a test"""
    return tagged(current_host().cases.get(_id_of(name), test_id), persona_tests.version)


@resource.operation("PUT /personas/<path:name>/tests/<int:test_id>", headers=IF_MATCH)
def update_persona_test(name: str, test_id: int, body: Case) -> StoredCase:
    """Change a test"""
    saved = persona_tests.save(
        current_host(), current_caller(), _id_of(name), body, case_id=test_id, base_version=base_version()
    )
    return tagged(saved, persona_tests.version)


@resource.operation("DELETE /personas/<path:name>/tests/<int:test_id>", headers=IF_MATCH)
def delete_persona_test(name: str, test_id: int) -> None:
    """Delete a test"""
    persona_tests.delete(current_host(), current_caller(), _id_of(name), test_id, base_version=base_version())


def _id_of(name: str) -> int:
    return current_host().personas.store.get(name).id
