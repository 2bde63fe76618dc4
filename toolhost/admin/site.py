"""The site's settings, and its connection to a Discourse site."""

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import Audit, Fields, audited, auditing_failure
from toolhost.admin.conflicts import digest, refuse_outdated
from toolhost.errors import ForumError
from toolhost.forum.site import LiveForum, Site
from toolhost.host import Toolhost


def version(site: Site) -> str:
    return digest(_fields(site))


def forum_version(site: Site) -> str:
    return digest(_forum_fields(site))


def save(
    host: Toolhost,
    caller: Caller,
    *,
    title: str | None = None,
    description: str | None = None,
    url: str | None = None,
    base_version: str | None = None,
) -> Site:
    """None keeps a value. An empty `url` goes back to the default."""
    store = host.services.site
    with audited(host, caller) as audit:
        before = store.get()
        refuse_outdated(audit, "site", before.title, version(before), base_version)
        after = store.update(title=title, description=description, url=url)
        audit.change("site.save", after.title, _fields(before), _fields(after))
        return after


def connect_forum(
    host: Toolhost, caller: Caller, forum: LiveForum, *, base_version: str | None = None
) -> Site:
    """Switches every tool to a live site, once its key, its bot and the personas' accounts prove usable."""
    with auditing_failure(host, caller, "forum.test_failed", forum.url):
        host.services.forums.verify(forum)
        for account in sorted(host.personas.store.forum_usernames()):
            try:
                host.services.forums.verify(forum.model_copy(update={"bot_username": account}))
            except ForumError as error:
                raise ForumError(
                    f"A persona speaks as {account}, which it cannot do there. {error} "
                    "Or take the account from the persona first."
                ) from None
    with audited(host, caller) as audit:
        return _set_forum(host, audit, forum, base_version)


def disconnect_forum(host: Toolhost, caller: Caller, *, base_version: str | None = None) -> Site:
    with audited(host, caller) as audit:
        return _set_forum(host, audit, None, base_version)


def _set_forum(host: Toolhost, audit: Audit, forum: LiveForum | None, base_version: str | None) -> Site:
    store = host.services.site
    before = store.get()
    old_url = before.live_forum.url if before.live_forum else "the forum"
    refuse_outdated(audit, "forum", old_url, forum_version(before), base_version)
    store.set_live_forum(forum)
    if forum is None or forum.url != old_url:
        for provider in host.services.providers.list():
            if (provider.kind, provider.issuer) == ("discourse", old_url):
                host.services.people.end_sessions_through(provider.id)
    after = store.get()
    action, url = ("forum.connect", forum.url) if forum else ("forum.disconnect", old_url)
    audit.change(action, url, _forum_fields(before), _forum_fields(after))
    return after


def _fields(site: Site) -> Fields:
    return {"title": site.title, "description": site.description, "url": site.stored_url}


def _forum_fields(site: Site) -> Fields:
    return site.live_forum.model_dump(mode="json") if site.live_forum else {}
