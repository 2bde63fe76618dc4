"""`toolhost library`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import libraries
from toolhost.admin.libraries import SavedLibrary
from toolhost.cli.findings import print_breaks, showing_breaks
from toolhost.cli.output import json_option, note, print_json, print_list, print_table, say, time_of
from toolhost.db.paging import every_item
from toolhost.errors import NotFoundError
from toolhost.host import Toolhost
from toolhost.modules.libraries import Library, LibrarySpec
from toolhost.modules.program import LIBRARY_PREFIX
from toolhost.tools.script_file import read_script
from toolhost.validation import invalid_input

force_option = click.option("--force", is_flag=True, help="Save even if that breaks a tool that imports it.")


@click.group("library")
def library_command() -> None:
    """Keep code that tools share, and import as lib/NAME."""


@library_command.command("list")
@json_option
def list_libraries(as_json: bool) -> None:
    """List the libraries."""
    with Toolhost() as host:
        listed = list(every_item(host.modules.libraries.list))
    print_list(
        listed,
        ("Library", "Version", "Description"),
        lambda one: (LIBRARY_PREFIX + one.name, one.version, one.description),
        empty="No libraries yet. Add one with `toolhost library save FILE`.",
        as_json=as_json,
    )


@library_command.command("save")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--name", help="By default, the file's name without its ending, in lower case.")
@click.option("--description", help="Without it, a library that exists keeps its own.")
@click.option("--base-version", type=int, help="Refuse if a newer version than this has been saved.")
@force_option
@json_option
def save_library(
    file: Path,
    name: str | None,
    description: str | None,
    base_version: int | None,
    force: bool,
    as_json: bool,
) -> None:
    """Create a library from FILE, or save a new version. The tests of its users are replayed first."""
    name = (name or file.stem.lower()).removeprefix(LIBRARY_PREFIX)
    script = read_script(file)
    with Toolhost() as host:
        try:
            stored = _library(host, name)
        except NotFoundError:
            if base_version is not None:
                raise
            stored = None
        if description is None:
            description = stored.spec.description if stored else ""
        with invalid_input(str(file)):
            spec = LibrarySpec(name=name, description=description, script=script)
        host.modules.compiler.check_suffix(script, file.suffix, as_module=True)
        save = partial(libraries.save, host, CLI, spec, force=force)
        if stored:
            edited = stored.version if base_version is None else base_version
            save = partial(save, library_id=stored.id, base_version=edited)
        _report(save, stored, as_json)


@library_command.command("show")
@click.argument("name")
@click.option("--version", "number", type=int, help="An earlier version.")
@json_option
def show_library(name: str, number: int | None, as_json: bool) -> None:
    """Print a library's script."""
    with Toolhost() as host:
        library = _library(host, name)
        shown = library if number is None else host.modules.libraries.version(library.id, number)
    if as_json:
        print_json(shown.model_dump(mode="json"))
    else:
        say("\n".join(shown.spec.script.removesuffix("\n").removesuffix("\r").split("\r\n")))


@library_command.command("users")
@click.argument("name")
@json_option
def list_users(name: str, as_json: bool) -> None:
    """List the tools and libraries that import a library, directly or not."""
    with Toolhost() as host:
        users = host.modules.users(_library(host, name).spec.specifier)
    if as_json:
        print_json(users.model_dump())
    elif names := users.tools + users.libraries:
        say("\n".join(names))
    else:
        note("Nothing imports it.")


@library_command.command("versions")
@click.argument("name")
@json_option
def list_versions(name: str, as_json: bool) -> None:
    """List a library's versions, newest first."""
    with Toolhost() as host:
        versions = list(every_item(partial(host.modules.libraries.versions, _library(host, name).id)))
    if as_json:
        print_json([each.model_dump(mode="json") for each in versions])
    else:
        rows = [[each.number, each.author, time_of(each.created_at)] for each in versions]
        print_table(["Version", "Author", "Saved"], rows)


@library_command.command("restore")
@click.argument("name")
@click.argument("number", metavar="VERSION", type=int)
@force_option
@json_option
def restore_library(name: str, number: int, force: bool, as_json: bool) -> None:
    """Save an old version as the newest."""
    with Toolhost() as host:
        library = _library(host, name)
        _report(partial(libraries.restore, host, CLI, library.id, number, force=force), library, as_json)


@library_command.command("delete")
@click.argument("name")
def delete_library(name: str) -> None:
    """Delete a library that nothing imports, with its versions."""
    with Toolhost() as host:
        say(f"Deleted {libraries.delete(host, CLI, _library(host, name).id).spec.specifier}.")


def _library(host: Toolhost, name: str) -> Library:
    return host.modules.libraries.get(name.removeprefix(LIBRARY_PREFIX))


def _report(save: Callable[[], SavedLibrary], before: Library | None, as_json: bool) -> None:
    with showing_breaks(as_json, "To save it all the same, add --force."):
        saved = save()
    name, impact = saved.spec.specifier, saved.impact
    if as_json:
        print_json(saved.model_dump(mode="json"))
    elif before and before.version == saved.version:
        say(f"Unchanged: {name} (version {saved.version})")
    else:
        print_breaks(impact)
        replayed = f" Replayed {impact.replayed}."
        say(f"Saved {name} as version {saved.version}.{replayed if impact.tools else ''}")
