"""Makes a staged user on a live site.

No route does only that. Signing up mails an activation link, or with `active` signs the account in, which
unstages it. A private message to an unknown address stages its owner, and in `import_mode` mails nothing.
"""

from contextlib import suppress

from toolhost.errors import ForumError
from toolhost.forum.live import wire
from toolhost.forum.live.client import RestClient, parsed, user_path
from toolhost.forum.protocol import ForumDeniedError, ForumRefusedError
from toolhost.forum.values import SYSTEM, Posted


def stage_user(client: RestClient, email: str, username: str, name: str) -> int | None:
    """Gives the new user's id, or None if the address or the username is taken."""
    # The site reads a comma as a second recipient, and a text without @ as a username.
    if "@" not in email or "," in email:
        raise ForumRefusedError("Email is invalid")
    verdict = parsed(
        wire.UsernameVerdict, client.get_json(SYSTEM, "/u/check_username.json", username=username)
    )
    if verdict.errors:
        raise ForumRefusedError(f"Username {', '.join(verdict.errors)}")
    if not verdict.available or _owner_of(client, email):
        return None
    _send_and_delete_message(client, email, username)
    if (account := _owner_of(client, email)) is None:
        raise ForumError("The forum did not stage the user.")
    try:
        if account.username != username:
            renaming = user_path(account.username, "/preferences/username.json")
            client.write(SYSTEM, "PUT", renaming, {"new_username": username})
        client.write(SYSTEM, "PUT", user_path(username), {"name": name})
    except (ForumError, ForumDeniedError) as error:
        raise ForumError(f"User {account.id} was staged, but could not be named: {error}") from None
    return account.id


def _send_and_delete_message(client: RestClient, email: str, username: str) -> None:
    message = {
        "archetype": "private_message",
        "target_recipients": email,
        "title": f"Staging the user {username}",
        "raw": "toolhost wrote this to stage a user. It was not mailed.",
        "skip_validations": True,
        "import_mode": True,
    }
    posted = parsed(Posted, client.write(SYSTEM, "POST", "/posts.json", message))
    # The user exists by now, and a message that stays does no harm.
    with suppress(ForumError, ForumDeniedError):
        client.submit(SYSTEM, "DELETE", f"/t/{posted.topic_id}.json")


def _owner_of(client: RestClient, email: str) -> wire.Account | None:
    found = client.get_json(SYSTEM, "/admin/users/list/all.json", email=email)
    return parsed(wire.Account, found[0]) if isinstance(found, list) and found else None
