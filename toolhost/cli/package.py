"""`toolhost package`."""

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import packages
from toolhost.cli.output import json_option, print_json, print_table, say
from toolhost.host import Toolhost

force_option = click.option("--force", is_flag=True, help="Go ahead even if saved tests then fail.")


@click.group("package")
def package_command() -> None:
    """Keep the npm packages that scripts import."""


@package_command.command("add")
@click.argument("wanted", nargs=-1, required=True, metavar="NAME[@RANGE]...")
@force_option
@json_option
def add(wanted: tuple[str, ...], force: bool, as_json: bool) -> None:
    """Download packages with npm, and store them for every node.

    No install script runs. If a package is there in a version outside RANGE, this is an upgrade.
    """
    with Toolhost() as host:
        _report(packages.add(host, CLI, wanted, force=force), as_json)


@package_command.command("upgrade")
@click.argument("wanted", nargs=-1, required=True, metavar="NAME[@RANGE]...")
@force_option
@json_option
def upgrade(wanted: tuple[str, ...], force: bool, as_json: bool) -> None:
    """Move packages to the newest version in their range, if their users' saved tests still pass.

    NAME@latest leaves the range.
    """
    with Toolhost() as host:
        _report(packages.upgrade(host, CLI, wanted, force=force), as_json)


@package_command.command("list")
@json_option
def list_packages(as_json: bool) -> None:
    """List the packages, with what imports them."""
    with Toolhost() as host:
        listed = host.modules.used_packages()
    if as_json:
        print_json([package.model_dump() for package in listed])
    else:
        rows = [
            (
                each.name,
                each.version,
                each.range if each.stored else "starter set",
                ", ".join(each.used_by.names),
            )
            for each in listed
        ]
        print_table(["Name", "Version", "Range", "Used by"], rows)


@package_command.command("remove")
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
def remove(names: tuple[str, ...]) -> None:
    """Remove packages that nothing imports."""
    with Toolhost() as host:
        packages.remove(host, CLI, names)
    say(f"Removed {', '.join(names)}.")


def _report(changes: list[packages.PackageChange], as_json: bool) -> None:
    if as_json:
        print_json([change.model_dump(mode="json") for change in changes])
    else:
        say("\n".join(map(str, changes)))
