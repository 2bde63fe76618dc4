"""`toolhost docs`."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from textwrap import indent

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import documents
from toolhost.cli.output import json_option, note, plain, print_json, print_list, say
from toolhost.db.paging import every_item
from toolhost.documents import Document, EmbeddingModel, Index
from toolhost.documents.formats import MAX_FILE_BYTES
from toolhost.documents.owners import Owner
from toolhost.documents.values import DEFAULT_HITS, MAX_HITS
from toolhost.errors import InvalidError, LimitError, NotFoundError
from toolhost.host import Toolhost
from toolhost.text import counted
from toolhost.validation import invalid_input, read_up_to

owner_argument = click.argument("name", metavar="OWNER")
persona_option = click.option(
    "--persona", is_flag=True, help="OWNER is a persona, even if a tool has that name."
)


@click.group("docs")
def docs_command() -> None:
    """Attach documents to a tool, for its script to search, or to a persona.

    OWNER is a tool_name, or else a persona's name.
    """


@docs_command.command("add")
@owner_argument
@persona_option
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE...")
def add(name: str, persona: bool, files: tuple[Path, ...]) -> None:
    """Add txt, md, pdf, html, docx, xlsx, pptx or csv files, and wait until they are searchable.

    A file replaces the document of the same name. One that cannot be read does not stop the others.
    """
    files = tuple(dict.fromkeys(files))
    if repeated := [name for name, count in Counter(file.name for file in files).items() if count > 1]:
        raise click.UsageError(f"Two files are named {plain(repeated[0])}, and one would replace the other.")
    with Toolhost() as host:
        index, owner, added = host.services.index, _owner(host, name, persona), []
        for file in files:
            try:
                added.append(documents.add(host, CLI, owner, file.name, read_up_to(file, MAX_FILE_BYTES)))
            except (InvalidError, LimitError) as error:
                note(f"Error: {error}")
                continue
            if warning := added[-1].warning:
                note(f"Warning: {warning}")
        if not _wait_for(index, owner, added) or len(added) < len(files):
            raise SystemExit(1)


@docs_command.command("list")
@owner_argument
@persona_option
@json_option
def list_documents(name: str, persona: bool, as_json: bool) -> None:
    """List the documents and how far each is indexed."""
    with Toolhost() as host:
        listed = list(_documents(host.services.index, _owner(host, name, persona)))
    print_list(
        listed,
        ("File", "Bytes", "Fragments", "Status"),
        lambda one: (one.filename, f"{one.size:,}", f"{one.total:,}", _status(one)),
        empty=f"{name} has no documents. Add some with `toolhost docs add {shlex.quote(name)} FILE...`.",
        as_json=as_json,
    )


@docs_command.command("search")
@owner_argument
@persona_option
@click.argument("query")
@click.option("--file", "filenames", multiple=True, metavar="NAME", help="Search only this document.")
@click.option("--limit", type=click.IntRange(1, MAX_HITS), default=DEFAULT_HITS, show_default=True)
@json_option
def search(
    name: str, persona: bool, query: str, filenames: tuple[str, ...], limit: int, as_json: bool
) -> None:
    """Show what a search finds, as a script or a persona would get it."""
    with Toolhost() as host:
        index, owner = host.services.index, _owner(host, name, persona)
        for filename in dict.fromkeys(filenames):
            try:
                index.get(owner, filename)
            except NotFoundError as error:
                note(f"Warning: {error}")
        hits = index.search(owner, query, filenames=filenames, limit=limit)
    if as_json:
        print_json([hit.model_dump() for hit in hits])
        return
    for number, hit in enumerate(hits, 1):
        say(f"{number}. {hit.filename}" + (f" ({hit.metadata})" if hit.metadata else ""))
        say(indent(hit.fragment, "   ") + "\n")
    if not hits:
        note("Nothing was found.")


@docs_command.command("remove")
@owner_argument
@persona_option
@click.argument("filenames", nargs=-1, required=True, metavar="NAME...")
def remove(name: str, persona: bool, filenames: tuple[str, ...]) -> None:
    """Remove documents."""
    with Toolhost() as host:
        index, owner = host.services.index, _owner(host, name, persona)
        for document in [index.get(owner, filename) for filename in dict.fromkeys(filenames)]:
            documents.delete(host, CLI, owner, document.filename)
            say(f"Removed {document.filename}.")


@docs_command.command("resume")
@click.argument("name", required=False, metavar="[OWNER]")
@persona_option
def resume(name: str | None, persona: bool) -> None:
    """Finish indexing that failed, was interrupted or is waiting for a server."""
    with Toolhost() as host:
        index = host.services.index
        _finish(host, [_owner(host, name, persona)] if name else index.owners())
    say("Every document is indexed.")


@docs_command.command("embeddings")
@click.argument("name", required=False, metavar="[MODEL]")
@click.option("--base-url", metavar="URL", help="An OpenAI-compatible endpoint that serves MODEL.")
@click.option("--secret", metavar="NAME", help="The secret that holds the endpoint's API key.")
def embeddings(name: str | None, base_url: str | None, secret: str | None) -> None:
    """Show or change the embedding model. A change re-indexes every document.

    Without --base-url, MODEL is an ONNX model's name on Hugging Face, or a folder that holds one.
    """
    if name is None and (base_url or secret):
        raise click.UsageError("Name the MODEL too.")
    with Toolhost() as host:
        index = host.services.index
        if name is not None:
            with invalid_input("The embedding model"):
                documents.set_embedding_model(
                    host, CLI, EmbeddingModel(name=name, base_url=base_url, secret=secret)
                )
        model = index.embedding_model()
        place = f"at {model.base_url}" if model.base_url else "run locally"
        say(f"Embeddings come from {model.name}, {place}.")
        if name is not None:
            _finish(host, index.owners())


def _owner(host: Toolhost, name: str, persona: bool) -> Owner:
    try:
        return (
            Owner("persona", host.personas.store.get(name).id)
            if persona
            else Owner("tool", host.tools.get(name).id)
        )
    except NotFoundError:
        if found := host.personas.store.find(name):
            return Owner("persona", found.id)
        raise


def _documents(index: Index, owner: Owner) -> Iterator[Document]:
    return every_item(partial(index.list, owner))


def _status(document: Document) -> str:
    if document.state == "ready":
        return "ready"
    status = f"failed: {document.error}" if document.error else f"indexing, {document.indexed:,} done"
    return status + (" (older fragments are searchable)" if document.searchable else "")


def _finish(host: Toolhost, owners: Iterable[Owner]) -> None:
    index, succeeded = host.services.index, True
    for owner in owners:
        documents.retry(host, CLI, owner)
        unfinished = [document for document in _documents(index, owner) if document.state != "ready"]
        succeeded &= _wait_for(index, owner, unfinished)
    if not succeeded:
        raise SystemExit(1)


def _wait_for(index: Index, owner: Owner, pending: Iterable[Document]) -> bool:
    succeeded = True
    for document in pending:
        ended = _wait_with_progress(index, owner, document.filename)
        if ended.error:
            note(f"Error: {ended.filename} is not indexed. {ended.error} `toolhost docs resume` tries again.")
            succeeded = False
        else:
            say(f"Indexed {ended.filename}: {counted(ended.total, 'fragment')}.")
    return succeeded


def _wait_with_progress(index: Index, owner: Owner, filename: str) -> Document:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task(escape(plain(filename)), total=None)
        return index.wait(
            owner,
            filename,
            lambda now: progress.update(bar, completed=now.indexed, total=now.total or None),
        )
