"""Import and export, in Discourse's format."""

from pydantic import BaseModel, Field

from toolhost.accounts.scopes import Grant
from toolhost.admin import forum_import, imports
from toolhost.tools.import_export.classic import export_tool as tool_file
from toolhost.tools.import_export.files import parse_export
from toolhost.tools.import_export.kept_todo import KeptTodo
from toolhost.tools.import_export.report import ImportReport
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.inputs import Input
from toolhost.web.endpoints.resource import AnyObject, Resource

resource = Resource("Import and export")


class ImportSwitches(Input):
    force: bool = Field(default=False, description="Save as a new version what is stored and differs.")
    allow_failures: bool = Field(default=False, description="Even if that breaks a tool's saved tests.")
    preview: bool = Field(default=False, description="Say what would happen, and change nothing.")
    grant: list[Grant] = Field(default=[], description="Given to every tool in the file.")


class ForumImportSwitches(ImportSwitches):
    skip: list[str] = Field(default=[], description="The tool_names and the agents' names to leave out.")


class LeftToDo(BaseModel):
    items: list[KeptTodo]


@resource.operation("POST /import")
def import_file(query: ImportSwitches, body: bytes) -> ImportReport:
    """Import a tool's or a persona's export file

    The body is the file. All of it is imported, or none. If a tool's test that passes now would fail,
    the answer is 409 with the code `breaks_tools`.
    """
    files = [parse_export(body, "The file")]
    return imports.import_exports(
        current_host(),
        current_caller(),
        files,
        force=query.force,
        grants=query.grant,
        preview=query.preview,
        allow_failures=query.allow_failures,
    )


@resource.operation("POST /import/forum")
def import_from_forum(query: ForumImportSwitches) -> ImportReport:
    """Import the connected site's tools and agents

    All of them are imported, or none. Their documents are then fetched, and indexed after the answer.
    """
    return forum_import.import_from_forum(
        current_host(),
        current_caller(),
        force=query.force,
        grants=query.grant,
        preview=query.preview,
        allow_failures=query.allow_failures,
        skip=query.skip,
    )


@resource.operation("GET /todo")
def list_todo() -> LeftToDo:
    """List what imports left to do"""
    return LeftToDo(items=current_host().todo.all())


@resource.operation("DELETE /todo/<int:todo_id>")
def tick_off_todo(todo_id: int) -> None:
    """Tick off something that an import left to do"""
    imports.tick_off(current_host(), current_caller(), todo_id)


@resource.operation("GET /tools/<tool_name>/export")
def export_tool(tool_name: str) -> AnyObject:
    """Export a tool

    If Discourse could not run it, `toolhost.not_for_discourse` says why.
    """
    return AnyObject(tool_file(current_host().tools.get(tool_name), current_host().modules))


@resource.operation("GET /personas/<path:name>/export")
def export_persona(name: str) -> AnyObject:
    """Export a persona with its tools"""
    return AnyObject(current_host().personas.import_export.export(name))
