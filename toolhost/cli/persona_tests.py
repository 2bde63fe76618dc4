"""`toolhost persona tests`."""

from pathlib import Path

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import persona_tests
from toolhost.cli.output import json_option, print_json, print_list, say
from toolhost.errors import NotFoundError
from toolhost.host import Toolhost
from toolhost.personas.testing.store import StoredCase


@click.group("tests")
def tests_group() -> None:
    """Keep a persona's tests. `toolhost test --personas` runs them."""


@tests_group.command("keep")
@click.argument("conversation")
@click.option("--name", default="", help="Without one, it is named after the question.")
@click.option("--turn", type=int, help="The question to test, counted from 1. The last if left out.")
def keep(conversation: str, name: str, turn: int | None) -> None:
    """Keep a conversation as a test of its persona."""
    with Toolhost() as host:
        kept = persona_tests.keep(host, CLI, conversation, turn=turn, name=name)
    say(f"Saved the test {kept.case.name}.")


@tests_group.command("list")
@click.argument("persona")
@json_option
def list_tests(persona: str, as_json: bool) -> None:
    """List a persona's tests."""
    with Toolhost() as host:
        tests = host.cases.of(host.personas.store.get(persona).id)
    print_list(
        tests,
        ("Name", "Must call", "Must contain"),
        _row,
        empty=f"{persona} has no tests. Add one with `toolhost persona tests keep CONVERSATION`.",
        as_json=as_json,
    )


@tests_group.command("show")
@click.argument("persona")
@click.argument("name")
def show(persona: str, name: str) -> None:
    """Print a test, as JSON that `save` takes."""
    with Toolhost() as host:
        print_json(_named(host, persona, name).case.written())


@tests_group.command("save")
@click.argument("persona")
@click.argument("file", type=click.Path(path_type=Path))
def save(persona: str, file: Path) -> None:
    """Store a test from a YAML or JSON file, in place of the one of its name."""
    from toolhost.project.folder import read_case

    case = read_case(file)
    with Toolhost() as host:
        persona_id = host.personas.store.get(persona).id
        case_id = next((one.id for one in host.cases.of(persona_id) if one.case.name == case.name), None)
        persona_tests.save(host, CLI, persona_id, case, case_id=case_id)
    say(f"Saved the test {case.name}.")


@tests_group.command("delete")
@click.argument("persona")
@click.argument("name")
def delete(persona: str, name: str) -> None:
    """Delete a test."""
    with Toolhost() as host:
        test = _named(host, persona, name)
        persona_tests.delete(host, CLI, test.persona_id, test.id)
    say(f"Deleted the test {name}.")


def _named(host: Toolhost, persona: str, name: str) -> StoredCase:
    for test in host.cases.of(host.personas.store.get(persona).id):
        if test.case.name == name:
            return test
    raise NotFoundError(f"{persona} has no test named {name!r}.")


def _row(test: StoredCase) -> tuple[str, ...]:
    case = test.case
    return case.name, ", ".join(call.tool for call in case.must_call), ", ".join(case.must_contain)
