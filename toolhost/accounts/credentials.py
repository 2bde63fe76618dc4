"""Usernames, passwords and tokens, which admins and members have alike."""

import hashlib
import re
import secrets
import unicodedata
from datetime import timedelta
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from sqlalchemy import select
from sqlalchemy.orm import Session

from toolhost.db.admins import AdminRow
from toolhost.db.members import MemberRow
from toolhost.db.site import SiteRow
from toolhost.errors import ConflictError, InvalidError
from toolhost.text import clip, storable

MIN_PASSWORD_LENGTH = 10
MAX_PASSWORD_LENGTH = 1000
SESSION_LIFETIME = timedelta(days=14)
WRONG = "The username or the password is wrong."
_USERNAME = re.compile(r"\w[\w.@+-]{0,99}")
_hasher = PasswordHasher()


def normal_username(username: str) -> str:
    return unicodedata.normalize("NFKC", clip(username.strip(), 200)).casefold()


def checked_username(username: str) -> str:
    username = normal_username(username)
    if not _USERNAME.fullmatch(username):
        raise InvalidError("A username has up to 100 letters, digits and . _ @ + -, with no spaces.")
    return username


def take_turn(session: Session) -> None:
    """Rules about all the accounts need one lock for them all, and the site's row is always there."""
    session.execute(select(SiteRow.id).with_for_update())


def refuse_taken(session: Session, username: str) -> None:
    """Admins and members sign in on one form."""
    for table in (AdminRow, MemberRow):
        if session.scalar(select(table.id).filter_by(username=username)):
            raise ConflictError(f"The username {username} is taken.")


def hash_password(password: str) -> str:
    if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
        raise InvalidError(f"A password has {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH:,} characters.")
    return _hasher.hash(_normal_password(password))


def is_password(password_hash: str | None, password: str) -> bool:
    """An account with no password, or no account, costs the same time as a wrong password."""
    try:
        _hasher.verify(password_hash or _decoy_hash(), _normal_password(password[: MAX_PASSWORD_LENGTH + 1]))
    except VerifyMismatchError:
        return False
    return password_hash is not None


def new_token() -> str:
    return secrets.token_urlsafe(32)


def token_digest(token: str) -> str:
    """A token is long and random, so a fast hash with no salt is enough."""
    return hashlib.sha256(storable(token).encode()).hexdigest()


def _normal_password(password: str) -> str:
    """Keyboards differ in how they compose an accented letter."""
    return unicodedata.normalize("NFKC", storable(password))


@cache
def _decoy_hash() -> str:
    return _hasher.hash(secrets.token_bytes())
