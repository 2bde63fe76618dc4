"""Files on a live site, where their short URLs render."""

import re
from http import HTTPStatus
from urllib.parse import urljoin

from toolhost.forum.asker import Asker
from toolhost.forum.live.client import HIDDEN, RestClient, parsed
from toolhost.forum.live.wire import SentUpload
from toolhost.forum.short_url import SCHEME, sha1_of
from toolhost.forum.values import SYSTEM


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
        asked = {"short_urls": [SCHEME + short_url.removeprefix(SCHEME)]}
        found = self._client.write(SYSTEM, "POST", "/uploads/lookup-urls", asked)
        if not (isinstance(found, list) and found):
            return None
        url = self._absolute(parsed(SentUpload, found[0])).url
        return None if re.search("/secure-(media-)?uploads/", url) else url

    def download(self, short_url: str, max_bytes: int) -> bytes | None:
        if sha1_of(short_url) is None:
            return None
        path = f"/uploads/short-url/{short_url.removeprefix(SCHEME)}"
        answer = self._client.fetch(self._asker.user, path, max_bytes)
        if answer.status in HIDDEN:
            return None
        if answer.status != HTTPStatus.OK:
            raise answer.error()
        return answer.body

    def _absolute(self, upload: SentUpload) -> SentUpload:
        return upload.model_copy(update={"url": urljoin(self._client.settings.url + "/", upload.url)})
