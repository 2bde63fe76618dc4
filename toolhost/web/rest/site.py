"""The site's settings and logs."""

from pydantic import Field

from toolhost.accounts.audit_log import AuditEntry
from toolhost.db.paging import Page
from toolhost.forum.site import LiveForum, Site
from toolhost.jobs.error_log import LoggedError
from toolhost.web.current import current_host
from toolhost.web.endpoints.access import audit
from toolhost.web.endpoints.inputs import Input, Paging
from toolhost.web.endpoints.resource import Resource

resource = Resource("Site")


class SiteChange(Input):
    """What is left out stays as it is."""

    title: str | None = None
    description: str | None = None
    url: str | None = Field(default=None, description="An empty one goes back to the default.")


@resource.operation("GET /site")
def get_site() -> Site:
    """Read the site's settings"""
    return current_host().services.site.get()


@resource.operation("PATCH /site")
def update_site(body: SiteChange) -> Site:
    """Change the site's title, description or URL"""
    site = current_host().services.site.update(**dict(body))
    audit("site.save", site.title)
    return site


@resource.operation("PUT /site/forum")
def connect_forum(body: LiveForum) -> Site:
    """Connect a live Discourse site

    Its API key and bot account are tried first.
    """
    current_host().services.forums.connect(body)
    audit("forum.connect", body.url)
    return get_site()


@resource.operation("DELETE /site/forum")
def disconnect_forum() -> Site:
    """Go back to the built-in forum"""
    if forum := get_site().live_forum:
        current_host().services.forums.disconnect()
        audit("forum.disconnect", forum.url)
    return get_site()


@resource.operation("GET /logs/errors")
def list_errors(query: Paging) -> Page[LoggedError]:
    """List the failures that no caller saw, newest first"""
    return current_host().services.error_log.list(**dict(query))


@resource.operation("GET /logs/audit")
def list_audit_entries(query: Paging) -> Page[AuditEntry]:
    """List who changed what, newest first"""
    return current_host().services.audit_log.list(**dict(query))
