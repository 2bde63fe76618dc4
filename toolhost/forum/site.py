"""What the site is called, and which forum its tools use."""

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from toolhost.db.database import Database
from toolhost.db.secrets import SecretRow, secret_row
from toolhost.db.site import SiteRow
from toolhost.settings import Settings
from toolhost.validation import BaseUrl, invalid_input

WEBHOOK_PATH = "/webhooks/discourse"


class LiveForum(BaseModel):
    """A Discourse site. Its two secrets are given by their names in the vault."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    url: BaseUrl
    api_key_secret: str = Field(min_length=1)
    bot_username: str = Field(min_length=1, max_length=60)
    webhook_secret: str | None = None


class Site(BaseModel):
    model_config = ConfigDict(frozen=True)

    title: str
    description: str
    url: str
    """The one that an admin stored, else the live forum's, else TOOLHOST_PUBLIC_URL."""
    stored_url: str | None
    live_forum: LiveForum | None


class _Changes(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    title: str = Field(default="", min_length=1, max_length=255)
    description: str = Field(default="", max_length=2000)
    url: BaseUrl | None = None


# Tables rather than models: a run that only reads `context` need not set the ORM up.
_SITE, _KEY, _WEBHOOK = SiteRow.__table__.c, SecretRow.__table__.alias(), SecretRow.__table__.alias()
_SETTINGS = (
    select(_SITE.title, _SITE.description, _SITE.url, _SITE.forum_url, _SITE.forum_bot_username)
    .add_columns(_KEY.c.name, _WEBHOOK.c.name)
    .outerjoin(_KEY, _KEY.c.id == _SITE.forum_key_secret_id)
    .outerjoin(_WEBHOOK, _WEBHOOK.c.id == _SITE.forum_webhook_secret_id)
)


class SiteStore:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._public_url = settings.public_url.rstrip("/")
        self._database = database

    def get(self) -> Site:
        row = self._database.first_row(_SETTINGS, {})
        assert row is not None
        title, description, url, forum_url, bot, key, webhook = row
        live_forum = forum_url and LiveForum(
            url=forum_url, api_key_secret=key, bot_username=bot, webhook_secret=webhook
        )
        return Site(
            title=title,
            description=description,
            url=url or forum_url or self._public_url,
            stored_url=url,
            live_forum=live_forum,
        )

    def update(
        self, *, title: str | None = None, description: str | None = None, url: str | None = None
    ) -> Site:
        """None keeps a value. An empty `url` goes back to the default."""
        given = {"title": title, "description": description, "url": url}
        changes = {name: value for name, value in given.items() if value is not None}
        with invalid_input("Site"):
            checked = _Changes.model_validate(changes | ({"url": None} if url == "" else {}))
        if changes:
            with self._database.write() as session:
                session.execute(update(SiteRow).values(checked.model_dump(exclude_unset=True)))
        return self.get()

    def set_live_forum(self, forum: LiveForum | None) -> None:
        """Stores it unchecked: `Forums.connect` tries the key first."""
        with self._database.write() as session:
            row = session.scalars(select(SiteRow)).one()
            row.forum_url = forum.url if forum else None
            row.forum_bot_username = forum.bot_username if forum else None
            row.forum_key_secret_id = _secret_id(session, forum.api_key_secret if forum else None)
            row.forum_webhook_secret_id = _secret_id(session, forum.webhook_secret if forum else None)


def _secret_id(session: Session, name: str | None) -> int | None:
    return secret_row(session, name).id if name else None
