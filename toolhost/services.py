"""Wires the services. Each is imported and built on first use, so a run pays only for what it calls."""

from __future__ import annotations

import os
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Protocol, TypeVar

from toolhost.db.database import Database
from toolhost.lazy import built_once
from toolhost.settings import Settings

if TYPE_CHECKING:
    from toolhost.accounts.admins import Admins
    from toolhost.accounts.audit_log import AuditLog
    from toolhost.accounts.authorizations import Authorizations
    from toolhost.accounts.groups import Groups
    from toolhost.accounts.idempotency import Idempotency
    from toolhost.accounts.identities import Identities
    from toolhost.accounts.keys import ApiKeys
    from toolhost.accounts.members import Members
    from toolhost.accounts.oauth_clients import OAuthClients
    from toolhost.accounts.people import People
    from toolhost.accounts.rate_limits import RateLimits
    from toolhost.connections.mcp.listings import Listings
    from toolhost.connections.personal import PersonalAccounts
    from toolhost.connections.service import Connections
    from toolhost.connections.sign_in.providers import Providers
    from toolhost.connections.store import ConnectionStore
    from toolhost.documents import Index
    from toolhost.egress import Egress
    from toolhost.forum import Forums
    from toolhost.forum.site import SiteStore
    from toolhost.jobs import Jobs
    from toolhost.jobs.error_log import ErrorLog
    from toolhost.models.service import Models
    from toolhost.models.usage.budgets import Budgets
    from toolhost.models.usage.report import UsageLog
    from toolhost.storage.service import Storage
    from toolhost.tracing import Tracer
    from toolhost.uploads import Uploads
    from toolhost.uploads.attachments import Attachments
    from toolhost.variables import Variables
    from toolhost.vault.cipher import Cipher
    from toolhost.vault.vault import Vault


class _SupportsClose(Protocol):
    def close(self) -> None: ...


Closable = TypeVar("Closable", bound=_SupportsClose)


class Services:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings = settings
        self.database = database
        self._opened = ExitStack()
        self.tracer: Tracer | None = None
        if any(name.startswith("OTEL_") for name in os.environ):
            from toolhost.tracing import configured_tracer

            self.tracer = configured_tracer()
        if self.tracer:
            self._opened.callback(self.tracer.close)

    def stop_jobs(self) -> None:
        """Before anything else closes, since jobs use the other services and the sandbox."""
        if "jobs" in vars(self):
            self.jobs.close()

    def closing(self, part: Closable) -> Closable:
        """Closes `part` with the services."""
        return self._opened.enter_context(closing(part))

    def close(self) -> None:
        self.stop_jobs()
        self._opened.close()

    @built_once
    def cipher(self) -> Cipher:
        from toolhost.vault.cipher import Cipher

        return Cipher(self.settings, self.database)

    @built_once
    def vault(self) -> Vault:
        from toolhost.vault.vault import Vault

        return Vault(self.database, self.cipher)

    @built_once
    def variables(self) -> Variables:
        from toolhost.variables import Variables

        return Variables(self.database)

    @built_once
    def egress(self) -> Egress:
        from toolhost.egress import Egress

        egress = Egress(self.settings)
        return self.closing(egress)

    @built_once
    def connection_store(self) -> ConnectionStore:
        from toolhost.connections.store import ConnectionStore

        return ConnectionStore(self.database)

    @built_once
    def personal_accounts(self) -> PersonalAccounts:
        from toolhost.connections.personal import PersonalAccounts

        return PersonalAccounts(self.database)

    @built_once
    def mcp_listings(self) -> Listings:
        from toolhost.connections.mcp.listings import Listings

        return Listings(self.database)

    @built_once
    def connections(self) -> Connections:
        from toolhost.connections.service import Connections

        connections = Connections(self.settings, self.database, self.vault, self.cipher, self.egress)
        return self.closing(connections)

    @built_once
    def site(self) -> SiteStore:
        from toolhost.forum.site import SiteStore

        return SiteStore(self.settings, self.database)

    @built_once
    def forums(self) -> Forums:
        from toolhost.forum import Forums

        return Forums(self.database, self.site, self.vault, self.egress, self.cipher)

    @built_once
    def uploads(self) -> Uploads:
        from toolhost.uploads import Uploads

        return Uploads(self.settings, self.database, self.forums)

    @built_once
    def attachments(self) -> Attachments:
        from toolhost.uploads.attachments import Attachments

        return Attachments(self.database, self.uploads.files, self.uploads.removals)

    @built_once
    def storage(self) -> Storage:
        from toolhost.storage.service import Storage

        return Storage(self.database, self.cipher)

    @built_once
    def models(self) -> Models:
        from toolhost.models.service import Models

        models = Models(self.settings, self.database, self.vault, self.tracer)
        return self.closing(models)

    @built_once
    def usage(self) -> UsageLog:
        from toolhost.models.usage.report import UsageLog

        return UsageLog(self.database)

    @built_once
    def budgets(self) -> Budgets:
        from toolhost.models.usage.budgets import Budgets

        return Budgets(self.database)

    @built_once
    def jobs(self) -> Jobs:
        from toolhost.jobs import Jobs

        return Jobs(self.database)

    @built_once
    def index(self) -> Index:
        from toolhost.documents import Index

        index = Index(self.settings, self.database, self.vault, self.jobs, self.error_log)
        return self.closing(index)

    @built_once
    def keys(self) -> ApiKeys:
        from toolhost.accounts.keys import ApiKeys

        return ApiKeys(self.database)

    @built_once
    def rate_limits(self) -> RateLimits:
        from toolhost.accounts.rate_limits import RateLimits

        return RateLimits(self.database)

    @built_once
    def idempotency(self) -> Idempotency:
        from toolhost.accounts.idempotency import Idempotency

        return Idempotency(self.database)

    @built_once
    def admins(self) -> Admins:
        from toolhost.accounts.admins import Admins

        return Admins(self.database)

    @built_once
    def members(self) -> Members:
        from toolhost.accounts.members import Members

        return Members(self.database)

    @built_once
    def groups(self) -> Groups:
        from toolhost.accounts.groups import Groups

        return Groups(self.database)

    @built_once
    def people(self) -> People:
        from toolhost.accounts.people import People

        return People(self.database, self.admins, self.members)

    @built_once
    def identities(self) -> Identities:
        from toolhost.accounts.identities import Identities

        return Identities(self.database)

    @built_once
    def providers(self) -> Providers:
        from toolhost.connections.sign_in.providers import Providers

        return Providers(self.database)

    @built_once
    def oauth_clients(self) -> OAuthClients:
        from toolhost.accounts.oauth_clients import OAuthClients

        return OAuthClients(self.database)

    @built_once
    def authorizations(self) -> Authorizations:
        from toolhost.accounts.authorizations import Authorizations

        return Authorizations(self.database)

    @built_once
    def error_log(self) -> ErrorLog:
        from toolhost.jobs.error_log import ErrorLog

        return ErrorLog(self.database)

    @built_once
    def audit_log(self) -> AuditLog:
        from toolhost.accounts.audit_log import AuditLog

        return AuditLog(self.database)
