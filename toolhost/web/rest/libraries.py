"""Libraries and their versions."""

from pydantic import Field

from toolhost.admin import libraries
from toolhost.admin.libraries import SavedLibrary
from toolhost.db.paging import Page
from toolhost.db.versions import VersionListing
from toolhost.modules.libraries import Library, LibraryListing, LibrarySpec, LibraryVersion
from toolhost.modules.uses import Users
from toolhost.tools.impact import Impact
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.inputs import Edit, Paging
from toolhost.web.endpoints.resource import Resource

resource = Resource("Libraries")


class LibraryRecord(Library):
    used_by: Users


class LibraryChange(Edit):
    force: bool = Field(default=False, description="Save even if that breaks a tool that imports it.")


class LibraryEdit(LibraryChange):
    spec: LibrarySpec


@resource.operation("GET /libraries")
def list_libraries(query: Paging) -> Page[LibraryListing]:
    """List the libraries, by name"""
    return current_host().modules.libraries.list(**dict(query))


@resource.operation("POST /libraries", status=201)
def create_library(body: LibrarySpec) -> SavedLibrary:
    """Create a library"""
    return libraries.save(current_host(), current_caller(), body)


@resource.operation("POST /libraries/check")
def check_library(body: LibrarySpec) -> Impact:
    """Try a library on the tools that import it

    Replays their tests with this script in place of the stored one, and gives the differences.
    Nothing is saved.
    """
    return libraries.check(current_host(), current_caller(), body)


@resource.operation("GET /libraries/<name>")
def get_library(name: str) -> LibraryRecord:
    """Read a library"""
    modules = current_host().modules
    library = modules.libraries.get(name)
    return LibraryRecord(**dict(library), used_by=modules.users(library.spec.specifier))


@resource.operation("PUT /libraries/<name>")
def update_library(name: str, body: LibraryEdit) -> SavedLibrary:
    """Save a new version of a library

    If a tool's test that passes now would fail, the answer is 409 with the code `breaks_tools`.
    """
    return libraries.save(current_host(), current_caller(), library_id=_id_of(name), **dict(body))


@resource.operation("DELETE /libraries/<name>")
def delete_library(name: str) -> None:
    """Delete a library that nothing imports"""
    libraries.delete(current_host(), current_caller(), _id_of(name))


@resource.operation("GET /libraries/<name>/versions")
def list_library_versions(name: str, query: Paging) -> Page[VersionListing]:
    """List a library's versions, newest first"""
    return current_host().modules.libraries.versions(_id_of(name), **dict(query))


@resource.operation("GET /libraries/<name>/versions/<int:number>")
def get_library_version(name: str, number: int) -> LibraryVersion:
    """Read a version of a library"""
    return current_host().modules.libraries.version(_id_of(name), number)


@resource.operation("POST /libraries/<name>/versions/<int:number>/restore")
def restore_library_version(name: str, number: int, body: LibraryChange) -> SavedLibrary:
    """Save an old version of a library as the newest"""
    return libraries.restore(current_host(), current_caller(), _id_of(name), number, **dict(body))


def _id_of(name: str) -> int:
    return current_host().modules.libraries.get(name).id
