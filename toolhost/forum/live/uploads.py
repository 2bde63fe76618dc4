"""Files on a live site, where their short URLs render."""

import re
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import urljoin

from toolhost.errors import LimitError
from toolhost.forum.asker import Asker
from toolhost.forum.live.client import HIDDEN, RestClient, parsed
from toolhost.forum.live.sharing import MAX_USERS_ASKED
from toolhost.forum.live.wire import SentUpload
from toolhost.forum.short_url import SCHEME, sha1_of
from toolhost.forum.values import SYSTEM, User

_SECURE = re.compile("/secure-(media-)?uploads/")


class LiveUploads:
    def __init__(self, client: RestClient, asker: Asker) -> None:
        self._client = client
        self._asker = asker

    def create(self, filename: str, data: bytes) -> SentUpload:
        """The site may encode an image again, so the short URL is not always that of `data`."""
        # Older sites read `type`.
        form = {"upload_type": "composer", "type": "composer", "synchronous": "true"}
        answer = self._client.submit(
            self._asker.account(), "POST", "/uploads.json", data=form, files={"file": (filename, data)}
        )
        return self._absolute(parsed(SentUpload, answer))

    def url(self, short_url: str) -> str | None:
        """None for a secure upload too, whose address works only for those signed in."""
        if sha1_of(short_url) is None:
            return None
        return next(iter(self._open_urls([SCHEME + short_url.removeprefix(SCHEME)]).values()), None)

    def download(self, short_url: str, max_bytes: int) -> bytes | None:
        user = self._asker.reader.user
        # A site that requires sign-in is asked as the bot in a visitor's place.
        if (user is None or user.staged) and self.url(short_url) is None:
            return None
        return self.download_as(user, short_url, max_bytes)

    def download_as(self, user: User | None, short_url: str, max_bytes: int) -> bytes | None:
        if sha1_of(short_url) is None:
            return None
        answer = self._client.fetch(user, f"/uploads/short-url/{short_url.removeprefix(SCHEME)}", max_bytes)
        if answer.status in HIDDEN:
            return None
        if answer.status != HTTPStatus.OK:
            raise answer.error()
        return answer.body

    def download_for_reply(self, short_urls: Sequence[str], max_bytes: int) -> dict[str, bytes]:
        """Those that the asker and everyone who will see the reply may open, and that are not too large."""
        others = self._others()
        open_to_all = self._open_urls(short_urls) if others != [] else {}
        files = {}
        for short_url in short_urls:
            to_ask = [] if short_url in open_to_all else others
            with suppress(LimitError):
                if to_ask is not None and all(self.download_as(one, short_url, max_bytes) for one in to_ask):
                    files[short_url] = self.download_as(self._asker.reader.user, short_url, max_bytes)
        return {short_url: data for short_url, data in files.items() if data}

    def _others(self) -> list[User] | None:
        """Who else will see the reply. None where they cannot each be asked."""
        user, audience = self._asker.reader.user, self._asker.reader.audience
        if user is None or user.staged:
            return None
        if audience is None:
            return []
        if audience.groups or not 0 < len(audience.usernames) <= MAX_USERS_ASKED:
            return None
        found = [self._asker.forum.user(name) for name in audience.usernames if name != user.username]
        others = [one for one in found if one and not one.staged]
        return others if len(others) == len(found) else None

    def _open_urls(self, short_urls: Sequence[str]) -> dict[str, str]:
        """The addresses of those that exist and are not secure uploads."""
        found = self._client.write(SYSTEM, "POST", "/uploads/lookup-urls", {"short_urls": short_urls})
        uploads = (
            [self._absolute(parsed(SentUpload, one)) for one in found] if isinstance(found, list) else []
        )
        return {one.short_url: one.url for one in uploads if not _SECURE.search(one.url)}

    def _absolute(self, upload: SentUpload) -> SentUpload:
        return upload.model_copy(update={"url": urljoin(self._client.settings.url + "/", upload.url)})
