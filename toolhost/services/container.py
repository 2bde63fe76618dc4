"""Wires the services. Each is imported and built on first use, so a run pays only for what it calls."""

from __future__ import annotations

from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from toolhost.db.database import Database
from toolhost.lazy import built_once
from toolhost.settings import Settings

if TYPE_CHECKING:
    from toolhost.services.admins import Admins
    from toolhost.services.audit_log import AuditLog
    from toolhost.services.egress import Egress
    from toolhost.services.error_log import ErrorLog
    from toolhost.services.forum import Forums
    from toolhost.services.idempotency import Idempotency
    from toolhost.services.index import Index
    from toolhost.services.jobs import Jobs
    from toolhost.services.keys import ApiKeys
    from toolhost.services.models import Models
    from toolhost.services.rate_limits import RateLimits
    from toolhost.services.secrets.cipher import Cipher
    from toolhost.services.secrets.vault import Vault
    from toolhost.services.site import SiteStore
    from toolhost.services.storage import Storage
    from toolhost.services.uploads import Uploads


class Services:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings = settings
        self.database = database
        self._opened = ExitStack()

    def stop_jobs(self) -> None:
        """Before anything else closes, since jobs use the other services and the sandbox."""
        if "jobs" in vars(self):
            self.jobs.close()

    def close(self) -> None:
        self.stop_jobs()
        self._opened.close()

    @built_once
    def cipher(self) -> Cipher:
        from toolhost.services.secrets.cipher import Cipher

        return Cipher(self.settings, self.database)

    @built_once
    def vault(self) -> Vault:
        from toolhost.services.secrets.vault import Vault

        return Vault(self.database, self.cipher)

    @built_once
    def egress(self) -> Egress:
        from toolhost.services.egress import Egress

        egress = Egress(self.settings)
        return self._opened.enter_context(closing(egress))

    @built_once
    def site(self) -> SiteStore:
        from toolhost.services.site import SiteStore

        return SiteStore(self.settings, self.database)

    @built_once
    def forums(self) -> Forums:
        from toolhost.services.forum import Forums

        return Forums(self.database, self.site, self.vault, self.egress, self.cipher)

    @built_once
    def uploads(self) -> Uploads:
        from toolhost.services.uploads import Uploads

        return Uploads(self.settings, self.database, self.forums)

    @built_once
    def storage(self) -> Storage:
        from toolhost.services.storage import Storage

        return Storage(self.database, self.cipher)

    @built_once
    def models(self) -> Models:
        from toolhost.services.models import Models

        models = Models(self.settings, self.database, self.vault)
        return self._opened.enter_context(closing(models))

    @built_once
    def jobs(self) -> Jobs:
        from toolhost.services.jobs import Jobs

        return Jobs(self.database)

    @built_once
    def index(self) -> Index:
        from toolhost.services.index import Index

        index = Index(self.settings, self.database, self.vault, self.jobs, self.error_log)
        return self._opened.enter_context(closing(index))

    @built_once
    def keys(self) -> ApiKeys:
        from toolhost.services.keys import ApiKeys

        return ApiKeys(self.database)

    @built_once
    def rate_limits(self) -> RateLimits:
        from toolhost.services.rate_limits import RateLimits

        return RateLimits(self.database)

    @built_once
    def idempotency(self) -> Idempotency:
        from toolhost.services.idempotency import Idempotency

        return Idempotency(self.database)

    @built_once
    def admins(self) -> Admins:
        from toolhost.services.admins import Admins

        return Admins(self.database)

    @built_once
    def error_log(self) -> ErrorLog:
        from toolhost.services.error_log import ErrorLog

        return ErrorLog(self.database)

    @built_once
    def audit_log(self) -> AuditLog:
        from toolhost.services.audit_log import AuditLog

        return AuditLog(self.database)
