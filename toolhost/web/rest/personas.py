"""Stored personas and their versions."""

from toolhost.admin import personas
from toolhost.db.paging import Page
from toolhost.db.versions import VersionListing
from toolhost.personas.spec import Persona, StoredPersona
from toolhost.personas.store import PersonaStore, PersonaVersion
from toolhost.personas.toolbox import Builtin
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.inputs import Edit, Paging, Search
from toolhost.web.endpoints.resource import Resource

resource = Resource("Personas")


class PersonaEdit(Edit):
    spec: Persona


@resource.operation("GET /personas")
def list_personas(query: Search) -> Page[StoredPersona]:
    """List the personas, by name"""
    return _store().list(**dict(query))


@resource.operation("POST /personas", status=201)
def create_persona(body: Persona) -> StoredPersona:
    """Create a persona"""
    return personas.save(current_host(), current_caller(), body)


@resource.operation("GET /personas/<path:name>")
def get_persona(name: str) -> StoredPersona:
    """Read a persona"""
    return _store().get(name)


@resource.operation("PUT /personas/<path:name>")
def update_persona(name: str, body: PersonaEdit) -> StoredPersona:
    """Save a new version of a persona"""
    persona_id = _store().get(name).id
    return personas.save(
        current_host(), current_caller(), body.spec, persona_id=persona_id, base_version=body.base_version
    )


@resource.operation("DELETE /personas/<path:name>")
def delete_persona(name: str) -> None:
    """Delete a persona

    Its conversations stay.
    """
    personas.delete(current_host(), current_caller(), name)


@resource.operation("GET /personas/<path:name>/versions")
def list_persona_versions(name: str, query: Paging) -> Page[VersionListing]:
    """List a persona's versions, newest first"""
    return _store().versions(name, **dict(query))


@resource.operation("GET /personas/<path:name>/versions/<int:number>")
def get_persona_version(name: str, number: int) -> PersonaVersion:
    """Read a version of a persona"""
    return _store().version(name, number)


@resource.operation("POST /personas/<path:name>/versions/<int:number>/restore")
def restore_persona_version(name: str, number: int, body: Edit) -> StoredPersona:
    """Save an old version of a persona as the newest"""
    persona_id = _store().get(name).id
    return personas.restore(
        current_host(), current_caller(), persona_id, number, base_version=body.base_version
    )


@resource.operation("GET /builtin-tools")
def list_builtin_tools() -> Page[Builtin]:
    """List the built-in tools that a persona can attach"""
    return Page(items=current_host().personas.toolbox.builtins())


def _store() -> PersonaStore:
    return current_host().personas.store
