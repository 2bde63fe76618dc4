"""The site's packages: those in the database, and behind them the starter set."""

from collections.abc import Collection
from threading import Lock

from cachetools import LRUCache
from pydantic import Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from toolhost.db.database import Database
from toolhost.db.modules import PackageRow
from toolhost.db.upsert import upsert_into
from toolhost.errors import NotFoundError
from toolhost.modules.packages.bundle import About, Bundle, Code, starter_set
from toolhost.modules.uses import begin_change
from toolhost.text import clip

CACHED_CHARACTERS = 64_000_000


class Package(About):
    digest: str = Field(description="Changes with its code, and with the version of anything in it.")
    stored: bool = Field(description="False for one of the starter set that nothing has imported yet.")


class Packages:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = Lock()
        self._recent = LRUCache[tuple[str, str], Code](CACHED_CHARACTERS, lambda code: code.size)

    def all(self) -> dict[str, Package]:
        """By name."""
        found = {
            name: Package(**dict(bundle.about), digest=bundle.digest, stored=False)
            for name, bundle in starter_set().items()
        }
        with self._database.read() as session:
            for about, digest in session.execute(select(PackageRow.about, PackageRow.digest)):
                found[about["name"]] = Package(**about, digest=digest, stored=True)
        return dict(sorted(found.items()))

    def get(self, name: str) -> Package:
        if package := self.all().get(name):
            return package
        raise _unknown(name)

    def bundle(self, name: str) -> Bundle:
        """With its lock data, its typings and its licences."""
        with self._database.read() as session:
            if row := session.scalar(select(PackageRow).filter_by(name=name)):
                return Bundle(About(**row.about), row.lock, row.code, row.typings, row.notices)
        if name not in starter_set():
            raise _unknown(name)
        return starter_set()[name]

    def code(self, name: str) -> Code:
        with self._database.read() as session:
            digest = session.scalar(select(PackageRow.digest).filter_by(name=name))
        with self._lock:
            code = self._recent.get((name, digest or ""))
        if code is None:
            code = self.bundle(name).code
            with self._lock:
                self._recent[name, code.digest] = code
        return code

    def save(self, bundles: Collection[Bundle]) -> None:
        with self._database.write() as session:
            begin_change(session)
            for bundle in bundles:
                session.execute(delete(PackageRow).filter_by(name=bundle.about.name))
                session.add(PackageRow(**_columns(bundle)))
            session.flush()
            self.keep_starters(session, [peer.name for bundle in bundles for peer in bundle.about.peers])

    def delete(self, names: Collection[str]) -> None:
        with self._database.write() as session:
            begin_change(session)
            session.execute(delete(PackageRow).where(PackageRow.name.in_(names)))

    def keep_starters(self, session: Session, origins: Collection[str]) -> None:
        """Copies those that a script now imports, or the next toolhost would upgrade them unasked."""
        if names := starter_set().keys() & origins:
            insert = upsert_into(self._database, PackageRow)
            for name in sorted(names - set(session.scalars(select(PackageRow.name)))):
                session.execute(insert.on_conflict_do_nothing(), [_columns(starter_set()[name])])


def _columns(bundle: Bundle) -> dict[str, object]:
    return {
        "name": bundle.about.name,
        "about": bundle.about.model_dump(),
        "digest": bundle.digest,
        "lock": bundle.lock,
        "code": bundle.packed_code,
        "typings": bundle.packed_typings,
        "notices": bundle.notices,
    }


def _unknown(name: str) -> NotFoundError:
    name = clip(name, 214)
    return NotFoundError(f"There is no package {name}. Add it with `toolhost package add {name}`.")
