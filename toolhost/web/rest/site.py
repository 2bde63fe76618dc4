"""The site's settings and logs."""

from pydantic import Field

from toolhost.accounts.audit_log import AuditEntry
from toolhost.admin import site
from toolhost.db.paging import Page
from toolhost.forum.site import LiveForum, Site
from toolhost.jobs.error_log import LoggedError
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.conditions import IF_MATCH, base_version, tagged
from toolhost.web.endpoints.inputs import Input, Paging, Search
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
    return tagged(current_host().services.site.get(), site.version)


@resource.operation("PATCH /site", headers=IF_MATCH)
def update_site(body: SiteChange) -> Site:
    """Change the site's title, description or URL"""
    return tagged(
        site.save(current_host(), current_caller(), **dict(body), base_version=base_version()), site.version
    )


@resource.operation("GET /site/forum")
def get_forum_connection() -> Site:
    """Read the site's settings, with the ETag of its forum connection"""
    return tagged(current_host().services.site.get(), site.forum_version)


@resource.operation("PUT /site/forum", headers=IF_MATCH)
def connect_forum(body: LiveForum) -> Site:
    """Connect a live Discourse site

    Its API key and bot account are tried first.
    """
    return tagged(
        site.connect_forum(current_host(), current_caller(), body, base_version=base_version()),
        site.forum_version,
    )


@resource.operation("DELETE /site/forum", headers=IF_MATCH)
def disconnect_forum() -> Site:
    """Go back to the built-in forum"""
    return tagged(
        site.disconnect_forum(current_host(), current_caller(), base_version=base_version()),
        site.forum_version,
    )


@resource.operation("GET /logs/errors")
def list_errors(query: Paging) -> Page[LoggedError]:
    """List the failures that no caller saw, newest first"""
    return current_host().services.error_log.list(**dict(query))


@resource.operation("GET /logs/audit")
def list_audit_entries(query: Search) -> Page[AuditEntry]:
    """List who changed what, newest first"""
    return current_host().services.audit_log.list(**dict(query))
