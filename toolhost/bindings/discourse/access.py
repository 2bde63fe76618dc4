"""One run's way into the forum: who it reads and writes as, and how often."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from pydantic import JsonValue

from toolhost.bindings.discourse.arguments import (
    Options,
    boolean,
    is_blank,
    optional_text,
    positive_integer,
    text,
)
from toolhost.bindings.scope import RunScope
from toolhost.errors import ForumError, LimitError
from toolhost.forum import (
    PUBLIC_READER,
    SYSTEM,
    SYSTEM_READER,
    Asker,
    Author,
    Forum,
    ForumDeniedError,
    Reader,
    User,
)

SCOPE_OPTIONS = ("as_username", "as_user_id")
SIMULATED_ID = 999_999_999
"""Of whatever a simulated write says it made."""


@dataclass
class RunNotes:
    asker: Asker | None = None
    simulated_users: dict[str, User] = field(default_factory=dict)
    """So that a script on the test bench can go on to post as a user that it staged."""
    simulated_fields: dict[tuple[str, int, str], JsonValue] = field(default_factory=dict)


class Access:
    """Made once for each call, which it counts."""

    def __init__(self, scope: RunScope, *, simulated: bool = False) -> None:
        limit = scope.limits.forum_calls
        scope.spend_one("forum_calls", limit, LimitError(f"Tool made too many forum calls (at most {limit})"))
        self.scope = scope
        self.simulated = simulated
        self.is_admin = "forum_admin" in scope.tool.grants
        self.notes = scope.state(RunNotes)
        if self.notes.asker is None:
            forum = scope.services.forums.current(scope.seconds_left, scope.context)
            self.notes.asker = Asker(forum, scope.context)
        self.asker = self.notes.asker
        self.forum: Forum = self.asker.forum

    def require_admin(self, action: str) -> None:
        self.scope.require_grant("forum_admin", action)

    def reader(self, options: Options) -> Reader:
        """For calls that get a record by its id."""
        return self._named_reader(options) or (SYSTEM_READER if self.is_admin else self.asker.reader)

    def finder(self, options: Options) -> Reader:
        """For calls that search, which see only public content unless asked."""
        if "with_private" in options and any(options.get(name) is not None for name in SCOPE_OPTIONS):
            raise ForumError("with_private cannot be used with as_username or as_user_id")
        if boolean("with_private", options.get("with_private")):
            self.require_admin("with_private")
            return SYSTEM_READER
        return self._named_reader(options) or PUBLIC_READER

    def author(self, options: Options) -> Author:
        username = optional_text("username", options.get("username"))
        if username is None or self.asker.is_named(username):
            user = SYSTEM if self.is_admin and not username and self.asker.reference is None else self._own()
        else:
            user = self._other(username)
        return Author(user, system_rights=user.staged and self.is_admin)

    def target_reader(self, author: Author) -> Reader:
        """Finds what a write is aimed at. Without the grant, what the author cannot see does not exist."""
        if self.is_admin:
            return SYSTEM_READER
        return self.asker.reader if self.asker.reference is None else Reader(author.user)

    @contextmanager
    def writing(self, author: Author, failure: str) -> Iterator[None]:
        """`failure` is the error's text; its `{}` takes the forum's reason."""
        try:
            yield
        except ForumDeniedError:
            self.require_admin(f"doing more than {author.user.username} may")
            raise
        except ForumError as error:
            if "{}" not in failure:
                self.scope.log("warn", f"{failure}: {error}")
            raise ForumError(failure.format(error)) from None

    def _own(self) -> User:
        if self.simulated and self.asker.user is None and isinstance(self.asker.reference, str):
            # In place of the account that a real write would open. It sees what a visitor sees.
            return User(id=SIMULATED_ID, username=self.asker.reference, staged=True)
        return self.asker.account()

    def _other(self, id_or_username: int | str) -> User:
        self.require_admin(f"acting as {id_or_username}")
        user = self.forum.user(id_or_username) or self.notes.simulated_users.get(str(id_or_username).lower())
        if user is None:
            raise ForumError(f"User not found: {id_or_username}")
        return user

    def _named_reader(self, options: Options) -> Reader | None:
        username, user_id = options.get("as_username"), options.get("as_user_id")
        if username is None and user_id is None:
            return None
        if username is not None and user_id is not None:
            raise ForumError("as_username and as_user_id cannot be used together")
        if user_id is None and (not isinstance(username, str) or is_blank(username)):
            raise ForumError("as_username must be a non-empty string")
        named = text("as_username", username) if user_id is None else positive_integer("as_user_id", user_id)
        reader = self.asker.reader if self.asker.is_named(named) else Reader(self._other(named))
        if reader.user and reader.user.id < 1:
            raise ForumError("as_username must identify a user with a positive ID")
        return reader
