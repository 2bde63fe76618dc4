"""Personas."""

from collections.abc import Callable

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import Fields, audited
from toolhost.errors import ForumError, InvalidError
from toolhost.host import Toolhost
from toolhost.personas.spec import Persona, StoredPersona


def save(
    host: Toolhost,
    caller: Caller,
    spec: Persona,
    *,
    persona_id: int | None = None,
    base_version: int | None = None,
) -> StoredPersona:
    """Creates a persona, or with `persona_id` updates one. `base_version` is the one that was edited."""
    store = host.personas.store
    _check_account(host, spec, None if persona_id is None else store.get(persona_id).spec)
    with audited(host, caller) as audit:
        before = {} if persona_id is None else _fields(store.get(persona_id))
        saved = store.save(spec, author=caller.actor, persona_id=persona_id, base_version=base_version)
        audit.change("persona.save" if before else "persona.create", spec.name, before, _fields(saved))
        return saved


def update(host: Toolhost, caller: Caller, name: str, edit: Callable[[Persona], Persona]) -> StoredPersona:
    """Changes whichever version is current."""
    store = host.personas.store
    current = store.get(name).spec
    _check_account(host, edit(current), current)
    with audited(host, caller) as audit:
        before, saved = store.get(name), store.update(name, edit, author=caller.actor)
        audit.change("persona.save", saved.spec.name, _fields(before), _fields(saved))
        return saved


def restore(
    host: Toolhost, caller: Caller, persona_id: int, number: int, *, base_version: int | None = None
) -> StoredPersona:
    store = host.personas.store
    _check_account(host, store.version(persona_id, number).spec, store.get(persona_id).spec)
    with audited(host, caller) as audit:
        before = store.get(persona_id)
        saved = store.restore(persona_id, number, author=caller.actor, base_version=base_version)
        note = f"From version {number}."
        audit.change("persona.restore", saved.spec.name, _fields(before), _fields(saved), note)
        return saved


def delete(host: Toolhost, caller: Caller, name_or_id: str | int) -> StoredPersona:
    store = host.personas.store
    with audited(host, caller) as audit:
        persona = store.get(name_or_id)
        store.delete(persona.id)
        audit.change("persona.delete", persona.spec.name, _fields(persona), {})
        return persona


def _check_account(host: Toolhost, spec: Persona, before: Persona | None) -> None:
    """Before the transaction, as it asks the site."""
    if spec.forum_username and spec.forum_username != (before and before.forum_username):
        try:
            host.services.forums.verify_account(spec.forum_username)
        except ForumError as error:
            raise InvalidError(f"{spec.name} cannot speak as {spec.forum_username}. {error}") from None


def fields_of(spec: Persona, version: int) -> Fields:
    return {"version": version, **spec.model_dump(mode="json")}


def _fields(persona: StoredPersona) -> Fields:
    return fields_of(persona.spec, persona.version)
