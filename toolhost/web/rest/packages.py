"""npm packages. Adding and upgrading need npm on the server, and answer when they are done."""

from pydantic import BaseModel, Field

from toolhost.admin import packages
from toolhost.admin.packages import PackageChange
from toolhost.db.paging import Page
from toolhost.modules.packages.bundle import Lock
from toolhost.modules.service import UsedPackage
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.inputs import Input, Paging
from toolhost.web.endpoints.resource import Resource

resource = Resource("Packages")


class WantedPackages(Input):
    packages: list[str] = Field(description="Each as NAME or NAME@RANGE.")
    force: bool = Field(default=False, description="Go ahead even if saved tests then fail.")


class PackageChanges(BaseModel):
    changes: list[PackageChange] = Field(description="Also of each peer that came along.")


class PackageDetails(UsedPackage):
    modules: list[str] = Field(description="What a script can import.")
    lock: Lock = Field(description="Its entries for the `packages` of a package-lock.json.")
    notices: str = Field(description="The licence of all that is bundled in it.")


@resource.operation("GET /packages")
def list_packages(query: Paging) -> Page[UsedPackage]:
    """List the packages, with what imports them"""
    rest = [each for each in current_host().modules.used_packages() if each.name > (query.after or "")]
    return Page(items=rest[: query.limit], next=rest[query.limit - 1].name if rest[query.limit :] else None)


@resource.operation("POST /packages")
def add_packages(body: WantedPackages) -> PackageChanges:
    """Download packages and store them"""
    changes = packages.add(current_host(), current_caller(), body.packages, force=body.force)
    return PackageChanges(changes=changes)


@resource.operation("POST /package-upgrades")
def upgrade_packages(body: WantedPackages) -> PackageChanges:
    """Upgrade packages, after replaying the tests of their users"""
    changes = packages.upgrade(current_host(), current_caller(), body.packages, force=body.force)
    return PackageChanges(changes=changes)


@resource.operation("GET /packages/<path:name>")
def get_package(name: str) -> PackageDetails:
    """Read a package, with its modules, lock data and licences"""
    modules = current_host().modules
    package, bundle = modules.packages.get(name), modules.packages.bundle(name)
    return PackageDetails(
        **dict(package),
        used_by=modules.users(name),
        modules=list(bundle.code.entries),
        lock=bundle.lock,
        notices=bundle.notices,
    )


@resource.operation("DELETE /packages/<path:name>")
def remove_package(name: str) -> None:
    """Remove a package that nothing imports"""
    packages.remove(current_host(), current_caller(), [name])
