from toolhost.accounts.caller import Caller
from toolhost.admin.audit import audited, require_admin
from toolhost.forum.check.findings import ForumCheck
from toolhost.host import Toolhost


def check_forum(host: Toolhost, caller: Caller, category: str | None = None) -> ForumCheck:
    """Only reads, unless it is given a category to write in."""
    require_admin(caller)
    accounts = sorted(host.personas.store.forum_usernames())
    result = host.services.forums.check(host.settings.public_url, category, accounts)
    differing = ", ".join(one.name for one in result.findings if one.status == "differs")
    scope = f"Wrote in {category}." if category else "Only read."
    with audited(host, caller) as audit:
        audit.event("forum.check", result.url, f"{scope} Differs: {differing or 'nothing'}.")
    return result
