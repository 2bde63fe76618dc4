"""Tries each case several times on each candidate, and adds the results up side by side."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, computed_field

from toolhost.accounts.caller import Caller
from toolhost.errors import LimitError, NotFoundError
from toolhost.models.messages import TokenUse
from toolhost.personas.spec import Name, Persona
from toolhost.personas.testing.case import Case
from toolhost.personas.testing.trial import Candidate, Trial, run_trial
from toolhost.personas.toolbox import Toolbox
from toolhost.stopping import StopSignal
from toolhost.text import counted, dollars
from toolhost.tools.catalog import Catalog
from toolhost.tools.runner import Runner
from toolhost.tools.spec import StoredTool

TIMES, MAX_TIMES = 3, 20
AT_ONCE, MAX_AT_ONCE = 4, 8
MAX_VARIANTS = 4
MAX_TRIALS = 2000


class Variant(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    version: int | None = Field(default=None, description="Of the persona. Null for the current one.")
    model: Name | None = Field(default=None, description="Null for the one that this version has.")


class TrialOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    variants: Annotated[list[Variant], Field(min_length=1, max_length=MAX_VARIANTS)] = [Variant()]
    times: int = Field(default=TIMES, ge=1, le=MAX_TIMES, description="Trials of each case on each variant.")
    at_once: int = Field(default=AT_ONCE, ge=1, le=MAX_AT_ONCE, description="Trials under way at one time.")


class Score(BaseModel):
    passes: int = 0
    tries: int = 0
    usage: TokenUse = TokenUse()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def pass_rate(self) -> float:
        return self.passes / self.tries if self.tries else 0

    @property
    def percent(self) -> str:
        """Rounded down, so that 100% means all."""
        return f"{self.passes * 100 // max(self.tries, 1)}%"

    @property
    def spent(self) -> str:
        """$0.00 would make a model that has no price look the cheapest."""
        use = self.usage
        cost = dollars(use.cost) if use.cost else "no known cost"
        return f"{counted(use.input_tokens + use.output_tokens, 'token')}, {cost}"

    def add(self, trial: Trial) -> None:
        self.passes, self.tries = self.passes + trial.passed, self.tries + 1
        self.usage += trial.usage


class VariantScore(Score):
    label: str
    model: str


class CaseScore(Score):
    passed: bool = Field(default=False, description="Enough of its trials have passed.")
    trials: list[Trial] = []


class CaseResult(BaseModel):
    name: str
    scores: list[CaseScore] = Field(description="One for each variant, in their order.")


class Report(BaseModel):
    persona: str
    times: int
    trials_left: int
    passed: bool = Field(default=False, description="Every case has, on every variant.")
    variants: list[VariantScore]
    cases: list[CaseResult]


Reports = Generator[Report, None, None]
"""One report, as it stands at first and after each trial. Closing them stops the trials."""


def candidate(
    runner: Runner, label: str, persona: Persona, persona_id: int | None, model: str | None
) -> Candidate:
    """With the site's tools as they are now."""
    attached = Toolbox(runner.services, runner.tools.get_named, runner).gather(persona.tools)
    spec = runner.services.models.get(model or persona.model)
    return Candidate(label, persona, persona_id, spec, attached, runner.tools.catalogs.current())


def draft_candidate(
    runner: Runner, persona: Persona, persona_id: int | None, model: str | None, tools: Sequence[StoredTool]
) -> Candidate:
    """Of a project's folder, with its `tools` in place of the site's."""
    by_name = {tool.spec.tool_name: tool for tool in tools}

    def find(names: Sequence[str]) -> list[StoredTool]:
        if missing := [name for name in names if name not in by_name]:
            raise NotFoundError(f"{persona.name} has the tool {missing[0]}, which is not in the folder.")
        return [by_name[name] for name in names]

    bare = candidate(runner, "folder", persona.model_copy(update={"tools": ()}), persona_id, model)
    attached = Toolbox(runner.services, find, runner).gather(persona.tools)
    catalog = Catalog(tool for tool in tools if tool.enabled)
    return replace(bare, persona=persona, attached=attached, catalog=catalog)


def compare(
    runner: Runner,
    name: str,
    candidates: Sequence[Candidate],
    cases: Sequence[Case],
    options: TrialOptions,
    payer: Caller,
) -> Reports:
    """No model is asked until the reports are read."""
    count = len(cases) * len(candidates) * options.times
    if count > MAX_TRIALS:
        raise LimitError(f"That would be {count:,} trials, and one run can have {MAX_TRIALS:,}.")
    report = Report(
        persona=name,
        times=options.times,
        trials_left=count,
        variants=[VariantScore(label=one.label, model=one.model.name) for one in candidates],
        cases=[CaseResult(name=case.name, scores=[CaseScore() for _ in candidates]) for case in cases],
    )
    stop = StopSignal()

    def attempt(row: int, column: int) -> tuple[int, int, Trial]:
        with stop.applied():
            return row, column, run_trial(runner, candidates[column], cases[row], payer)

    def reports() -> Reports:
        threads = ThreadPoolExecutor(options.at_once, "toolhost-trial")
        try:
            # The variants take turns, so that a budget which runs out is fair to each.
            under_way = [
                threads.submit(attempt, row, column)
                for row in range(len(cases))
                for _ in range(options.times)
                for column in range(len(candidates))
            ]
            yield report
            for future in as_completed(under_way):
                row, column, trial = future.result()
                _add(report, row, column, trial, cases[row].pass_rate)
                yield report
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            stop.send()
            threads.shutdown()

    return reports()


def finished(reports: Reports) -> Report:
    *_, report = reports
    return report


def _add(report: Report, row: int, column: int, trial: Trial, needed: float) -> None:
    score = report.cases[row].scores[column]
    score.add(trial)
    score.trials.append(trial)
    score.passed = score.passes / report.times >= needed
    report.variants[column].add(trial)
    report.trials_left -= 1
    if not report.trials_left:
        report.passed = all(each.passed for case in report.cases for each in case.scores)
