"""`toolhost test --personas`."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import persona_tests
from toolhost.cli.output import note, print_json, print_table, say
from toolhost.cli.sites import site_at
from toolhost.errors import NotFoundError
from toolhost.host import Toolhost
from toolhost.personas.testing.case import Case
from toolhost.personas.testing.comparison import CaseScore, Report, TrialOptions, finished
from toolhost.project import junit, requests
from toolhost.project.files import write_text
from toolhost.project.folder import is_project, read_project
from toolhost.project.items import PersonaItem, PersonaTestItem
from toolhost.text import counted
from toolhost.validation import invalid_input


@dataclass(frozen=True)
class PersonaRun:
    models: Sequence[str]
    versions: Sequence[int]
    only: Collection[str]
    times: int | None
    at_once: int | None

    def options(self) -> TrialOptions:
        """The current version's columns come first."""
        variants = [
            {"version": version, "model": model}
            for version in (None, *self.versions)
            for model in self.models or (None,)
        ]
        given = {"variants": variants, "times": self.times, "at_once": self.at_once}
        with invalid_input("Check the options"):
            return TrialOptions.model_validate({key: one for key, one in given.items() if one is not None})


def test_personas(
    target: str | None, run: PersonaRun, *, junit_file: Path | None, server: str | None, as_json: bool
) -> bool:
    """Whether all passed on the current version, or the folder's."""
    root, reports = Path(target or "."), []
    if any(root.glob("personas/*/persona.y*ml")) or (target and is_project(root)):
        coming = _of_folder(root, run, server)
    elif any(root.glob("persona.y*ml")):
        own = root.resolve()
        coming = _of_folder(own.parent.parent, run, server, inside=own)
    elif server is None:
        coming = _of_site(target, run)
    else:
        raise click.UsageError("--server needs a project's folder.")
    for report in coming:
        reports.append(report)
        if not as_json:
            _print_report(report)
    if not reports:
        raise NotFoundError(
            "There are no persona tests. Keep one with `toolhost persona tests keep CONVERSATION` or the "
            "panel's Save as test. A folder then gets it with `toolhost pull`."
        )
    columns = len(run.models) or 1
    results = [one for report in reports for one in _results(report, columns)]
    failed = sum(bool(one.failure) for one in results)
    passed = len(results) - failed
    if junit_file:
        write_text(junit_file, junit.junit_xml(results))
    if as_json:
        shown = [report.model_dump(mode="json") for report in reports]
        print_json(
            {"status": "error" if failed else "ok", "passed": passed, "failed": failed, "personas": shown}
        )
    else:
        say(f"{passed} passed, {failed} failed")
    return not failed


def _of_site(name: str | None, run: PersonaRun) -> Iterator[Report]:
    options = run.options()
    with Toolhost() as host:
        personas = [host.personas.store.get(name)] if name else host.personas.store.all()
        cases = {one.spec.name: [test.case for test in host.cases.of(one.id)] for one in personas}
        for persona, picked in _picked(cases, run.only):
            yield finished(persona_tests.run(host, CLI, persona, options, [case.name for case in picked]))


def _of_folder(
    root: Path, run: PersonaRun, server: str | None, inside: Path | None = None
) -> Iterator[Report]:
    options, folder = run.options(), read_project(root)
    personas = {
        item.spec.name: item
        for item in folder.all(PersonaItem)
        if inside in (None, folder.files[item.key][0].parent)
    }
    tests = folder.all(PersonaTestItem)
    cases = {name: [one.case for one in tests if one.owner == item.key] for name, item in personas.items()}
    with site_at(server) as site:
        bundles = requests.lacking_bundles(folder, site, {})
        for name, picked in _picked(cases, run.only):
            yield site.test_persona(
                requests.persona_suite_of(folder, personas[name], picked, options, bundles)
            )


def _picked(cases: Mapping[str, list[Case]], only: Collection[str]) -> Iterator[tuple[str, list[Case]]]:
    if unknown := sorted(set(only) - {case.name for each in cases.values() for case in each}):
        raise NotFoundError(f"There is no persona test named {unknown[0]!r}.")
    for persona, each in cases.items():
        if picked := [case for case in each if not only or case.name in only]:
            note(f"Running {counted(len(picked), 'test')} of {persona}…")
            yield persona, picked


def _print_report(report: Report) -> None:
    headings = [f"{variant.label} on {variant.model}" for variant in report.variants]
    rows = [
        [
            case.name,
            *(f"{'ok  ' if one.passed else 'FAIL'} {one.passes} of {one.tries}" for one in case.scores),
        ]
        for case in report.cases
    ]
    rows.append(["Pass rate", *(variant.percent for variant in report.variants)])
    rows.append(["Spent", *(variant.spent for variant in report.variants)])
    print_table([report.persona, *headings], rows)
    for case in report.cases:
        for heading, score in zip(headings, case.scores, strict=True):
            if findings := _findings(score):
                say(f"{'ok  ' if score.passed else 'FAIL'}  {report.persona}: {case.name} ({heading})")
                say("\n".join(f"      {line}" for line in findings))


def _findings(score: CaseScore) -> list[str]:
    said = Counter(line for trial in score.trials for line in (*trial.failures, *trial.notes))
    return [f"{count}x {line}" for line, count in said.most_common()]


def _results(report: Report, columns: int) -> Iterator[junit.Case]:
    for case in report.cases:
        for variant, score in zip(report.variants[:columns], case.scores, strict=False):
            failure = "\n".join([f"{score.passes} of {score.tries} trials passed.", *_findings(score)])
            seconds = sum(trial.seconds for trial in score.trials)
            yield junit.Case(
                f"{report.persona} on {variant.model}", case.name, seconds, "" if score.passed else failure
            )
