"""A persona's tests: keeping, editing and running them."""

import json
import time
from collections.abc import Iterator

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from toolhost.admin import persona_tests
from toolhost.personas.testing.comparison import MAX_TIMES, TIMES, Reports, TrialOptions
from toolhost.validation import invalid_input
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.streams import event_stream
from toolhost.web.html.fields import base_version
from toolhost.web.html.responses import done
from toolhost.web.panel.access import readable
from toolhost.web.panel.pages.personas.case_form import case_in, fields_of

REDRAW_SECONDS = 0.3

blueprint = readable(Blueprint("persona_tests", __name__, url_prefix="/personas"))


@blueprint.get("/<int:persona_id>/tests")
def index(persona_id: int) -> str:
    host = current_host()
    return render_template(
        "persona_tests/index.html",
        persona=host.personas.store.get(persona_id),
        tests=host.cases.of(persona_id),
        versions=host.personas.store.versions(persona_id).items,
        models=host.services.models.list(),
        times=TIMES,
        max_times=MAX_TIMES,
    )


@blueprint.post("/tests/keep")
def keep() -> ResponseReturnValue:
    turn = request.form.get("turn", type=int)
    kept = persona_tests.keep(current_host(), current_caller(), request.values["conversation_id"], turn=turn)
    return done(
        "Saved as a test. Check that it expects no more and no less than it should.",
        ".edit",
        persona_id=kept.persona_id,
        test_id=kept.id,
    )


@blueprint.get("/<int:persona_id>/tests/new", defaults={"test_id": None})
@blueprint.get("/<int:persona_id>/tests/<int:test_id>")
def edit(persona_id: int, test_id: int | None) -> str:
    host = current_host()
    test = None if test_id is None else host.cases.get(persona_id, test_id)
    return render_template(
        "persona_tests/edit.html",
        persona=host.personas.store.get(persona_id),
        test=test,
        fields=fields_of(test.case if test else None),
        version=test and persona_tests.version(test),
    )


@blueprint.post("/<int:persona_id>/tests/new", defaults={"test_id": None})
@blueprint.post("/<int:persona_id>/tests/<int:test_id>")
def save(persona_id: int, test_id: int | None) -> ResponseReturnValue:
    case = case_in(request.form)
    persona_tests.save(
        current_host(), current_caller(), persona_id, case, case_id=test_id, base_version=base_version()
    )
    return done(f"Saved the test “{case.name}”.", ".index", persona_id=persona_id)


@blueprint.post("/<int:persona_id>/tests/<int:test_id>/delete")
def delete(persona_id: int, test_id: int) -> ResponseReturnValue:
    test = persona_tests.delete(
        current_host(), current_caller(), persona_id, test_id, base_version=base_version()
    )
    return done(f"Deleted the test “{test.case.name}”.", ".index", persona_id=persona_id)


@blueprint.post("/<int:persona_id>/tests/run")
def run(persona_id: int) -> Response:
    form = request.form
    first = {"version": form["version"], "model": form["model"] or None}
    second = {key: value for key in first if (value := form[f"other_{key}"])}
    variants = [first, first | second] if second else [first]
    with invalid_input("Check the form"):
        options = TrialOptions.model_validate({"variants": variants, "times": form["times"]})
    reports = persona_tests.run(current_host(), current_caller(), persona_id, options, form.getlist("only"))
    return event_stream(_drawn(reports), reports.close)


def _drawn(reports: Reports) -> Iterator[str]:
    drawn_at = 0.0
    for report in reports:
        if not report.trials_left or time.monotonic() - drawn_at > REDRAW_SECONDS:
            html, drawn_at = render_template("persona_tests/report.html", report=report), time.monotonic()
            yield json.dumps({"html": html, "done": not report.trials_left})
