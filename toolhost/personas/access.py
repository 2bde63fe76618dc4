"""Who may talk to a persona."""

from toolhost.context import Context
from toolhost.errors import DeniedError
from toolhost.forum import Asker, User
from toolhost.personas.spec import Persona
from toolhost.services import Services

EVERYONE = "everyone"


def admits(persona: Persona, user: User | None) -> bool:
    """`user` is None for someone whom the forum does not know."""
    groups = {EVERYONE}
    if user:
        roles = {
            "staff": user.staff,
            "admins": user.admin,
            "moderators": user.moderator,
            "trust_level_0": True,
        }
        groups |= {name.lower() for name in user.groups} | {name for name, holds in roles.items() if holds}
    return not groups.isdisjoint(persona.allowed_groups)


def check_groups(services: Services, persona: Persona, context: Context, deadline: float | None) -> None:
    """A caller that names no user answers for itself."""
    if EVERYONE in persona.allowed_groups or (context.username is None and context.user_id is None):
        return
    asker = Asker(services.forums.until(deadline), context)
    if asker.reference is None or not admits(persona, asker.user):
        groups = ", ".join(persona.allowed_groups) or "none"
        raise DeniedError(f"{asker.reference} is in no group that may talk to {persona.name} ({groups}).")
