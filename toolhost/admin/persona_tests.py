"""A persona's tests. The log names what changed and not how, as a case may hold people's data."""

from collections.abc import Collection, Sequence

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import audited, require_admin
from toolhost.admin.conflicts import digest, refuse_outdated
from toolhost.errors import InvalidError, NotFoundError
from toolhost.host import Toolhost
from toolhost.personas.testing.case import Case
from toolhost.personas.testing.comparison import Reports, TrialOptions, Variant, candidate, compare
from toolhost.personas.testing.keeping import Keeper
from toolhost.personas.testing.store import StoredCase
from toolhost.personas.testing.trial import Candidate
from toolhost.text import clip, counted


def version(stored: StoredCase) -> str:
    return digest(stored.case.written())


def keep(
    host: Toolhost, caller: Caller, conversation_id: str, *, turn: int | None = None, name: str = ""
) -> StoredCase:
    """Makes a turn of the conversation, or its latest, a test of its persona."""
    require_admin(caller)
    personas = host.personas
    transcript = personas.conversations.get(conversation_id)
    if transcript.persona_id is None:
        raise InvalidError(f"A test belongs to a stored persona, and {transcript.persona} is none.")
    persona = personas.store.get(transcript.persona_id)
    attached = [tool.signature.tool_name for tool in personas.toolbox.gather(persona.spec.tools)]
    keeper = Keeper(host.services.database, host.runs, transcript, turn)
    case = keeper.case(name, host.cases.names(persona.id), attached)
    return save(host, caller, persona.id, case, note=f"From the conversation {conversation_id}.")


def save(
    host: Toolhost,
    caller: Caller,
    persona_id: int,
    case: Case,
    *,
    case_id: int | None = None,
    base_version: str | None = None,
    note: str = "",
) -> StoredCase:
    cases = host.cases
    with audited(host, caller) as audit:
        if case_id is None:
            saved = cases.save(persona_id, case, author=caller.actor)
            audit.event("persona_test.create", _subject(host, saved), note)
            return saved
        before = cases.get(persona_id, case_id)
        refuse_outdated(audit, "persona_test", _subject(host, before), version(before), base_version)
        old, new = before.case.written(), case.written()
        changed = [
            key for key in Case.model_fields if digest({key: old.get(key)}) != digest({key: new.get(key)})
        ]
        if not changed:
            return before
        saved = cases.save(persona_id, case, author=caller.actor, case_id=case_id)
        audit.event("persona_test.save", _subject(host, saved), f"Changed: {', '.join(changed)}.")
        return saved


def delete(
    host: Toolhost, caller: Caller, persona_id: int, case_id: int, *, base_version: str | None = None
) -> StoredCase:
    cases = host.cases
    with audited(host, caller) as audit:
        stored = cases.get(persona_id, case_id)
        refuse_outdated(audit, "persona_test", _subject(host, stored), version(stored), base_version)
        cases.delete(case_id)
        audit.event("persona_test.delete", _subject(host, stored))
        return stored


def run(
    host: Toolhost, caller: Caller, persona: str | int, options: TrialOptions, only: Collection[str] = ()
) -> Reports:
    """Runs the persona's tests, or `only` those of these names."""
    require_admin(caller)
    stored = host.personas.store.get(persona)
    cases = [one.case for one in host.cases.of(stored.id)]
    candidates = [stored_candidate(host, stored.id, variant) for variant in options.variants]
    return run_cases(
        host, caller, stored.spec.name, candidates, picked(stored.spec.name, cases, only), options
    )


def stored_candidate(host: Toolhost, persona: str | int, variant: Variant) -> Candidate:
    stored = host.personas.store.get(persona)
    number = stored.version if variant.version is None else variant.version
    spec = host.personas.store.version(stored.id, number).spec
    return candidate(host.runner, f"version {number}", spec, stored.id, variant.model)


def picked(persona: str, cases: Sequence[Case], only: Collection[str]) -> list[Case]:
    if unknown := sorted(set(only) - {case.name for case in cases}):
        raise NotFoundError(f"{persona} has no test named {clip(unknown[0], 100)!r}.")
    if not cases:
        raise InvalidError(f"{persona} has no tests. Open one of its conversations, and choose Save as test.")
    return [case for case in cases if not only or case.name in only]


def run_cases(
    host: Toolhost,
    caller: Caller,
    name: str,
    candidates: Sequence[Candidate],
    cases: Sequence[Case],
    options: TrialOptions,
) -> Reports:
    """It changes nothing, but is logged, as it costs money."""
    reports = compare(host.runner, name, candidates, cases, options, caller)
    variants = "; ".join(f"{one.label} on {one.model.name}" for one in candidates)
    with audited(host, caller) as audit:
        note = f"{counted(len(cases), 'test')}, {counted(options.times, 'time')} each: {variants}."
        audit.event("persona_test.run", name, note)
    return reports


def _subject(host: Toolhost, stored: StoredCase) -> str:
    """By its id, as a name is mostly what a user asked."""
    return f"{host.personas.store.get(stored.persona_id).spec.name}: test {stored.id}"
