"""Who may talk to a persona, and as whom."""

from toolhost.accounts.caller import Caller
from toolhost.accounts.people import Person
from toolhost.context import Context
from toolhost.errors import DeniedError
from toolhost.forum import Asker, Forum, User
from toolhost.personas.spec import Persona
from toolhost.services import Services

EVERYONE = "everyone"


def admits(persona: Persona, user: User | None, forum: Forum) -> bool:
    """`user` is None for someone whom the forum does not know. The forum is asked only if it must be."""
    allowed = set(persona.allowed_groups)
    if EVERYONE in allowed or user is None:
        return EVERYONE in allowed
    roles = {"staff": user.staff, "admins": user.admin, "moderators": user.moderator, "trust_level_0": True}
    if any(roles.get(name) or name in user.groups for name in allowed):
        return True
    return bool(allowed - roles.keys()) and any(name.lower() in allowed for name in forum.groups(user))


def check_groups(services: Services, persona: Persona, context: Context, deadline: float | None) -> None:
    """A caller that names no user answers for itself."""
    if EVERYONE in persona.allowed_groups or (context.username is None and context.user_id is None):
        return
    asker = Asker(services.forums.until(deadline, context), context)
    if asker.reference is None or not admits(persona, asker.user, asker.forum):
        groups = ", ".join(persona.allowed_groups) or "none"
        raise DeniedError(f"{asker.reference} is in no group that may talk to {persona.name} ({groups}).")


def check_member(caller: Caller, persona: Persona) -> None:
    """A member's own groups decide. `allowed_groups` names the forum's."""
    if not caller.scopes.may_chat(persona.name):
        raise DeniedError(f"{caller.name} is in no group that may talk to {persona.name}.")


def person_now(services: Services, earlier: Caller, persona: Persona) -> Person:
    """A turn may go on days after it began, when its person has other rights or is gone."""
    person = services.people.find(earlier.reference)
    if person is None:
        raise DeniedError(f"{earlier.name} is no longer admitted to this site.")
    check_member(person.caller, persona)
    return person


def context_of(services: Services, person: Person) -> Context:
    """Names a forum's user only for someone who signed in as them. It is not for `check_context`."""
    if person.forum_user_id is None:
        # The bot may be in groups that read restricted categories.
        return Context(as_visitor=True) if person.is_member else Context()
    # By id, since a username can pass to someone else.
    user = services.forums.current().user(person.forum_user_id)
    if user is None:
        raise DeniedError("The forum no longer has the account that you signed in with.")
    return Context(username=user.username, user_id=user.id)
