"""Whose a file is."""

from toolhost.context import Context


def may_read(user_id: int | None, username: str | None, context: Context) -> bool:
    """Whether a run for this context may read that user's file. One of no user is open to all.

    A context may name its user in either way. Ids decide where both have one, as names change hands.
    """
    if user_id is not None and context.user_id is not None:
        return user_id == context.user_id
    if username is not None and context.username is not None:
        return username.casefold() == context.username.casefold()
    return user_id is None and username is None
