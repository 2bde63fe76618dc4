"""Takes secrets out of text that is about to be logged, whoever wrote it."""

import os
import re
from contextlib import suppress

from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from toolhost.accounts.authorizations import PREFIXES
from toolhost.accounts.keys import PREFIX
from toolhost.settings import Settings
from toolhost.vault.keys import SecretKeys
from toolhost.vault.masking import MASK, Masker

_SECRET_VARIABLES = ("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "PGPASSWORD")
# Secrets that are known only by their place. The first group of each stays.
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        rf"({'|'.join((PREFIX, *PREFIXES.values()))})[0-9a-f]{{16,}}",
        r"(\b(?:Bearer|Basic) )[\w.~+/=-]{12,}",
        r"(://[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)",
        r"(://[^\s?'\"]{1,2000}\?)[^\s'\"]+",
        # PostgreSQL quotes the row that broke a constraint.
        r"(DETAIL:  ).+",
    )
]


class Redactor:
    def __init__(self, settings: Settings) -> None:
        self._masker = Masker()
        self.add = self._masker.add
        for key in SecretKeys(settings).read():
            self.add(key.text)
        if settings.metrics_key:
            self.add(settings.metrics_key.get_secret_value())
        for url in filter(None, (settings.database_url, settings.proxy)):
            with suppress(ArgumentError, ValueError):
                self.add(make_url(url.get_secret_value()).password or "")
        for name in _SECRET_VARIABLES:
            self.add(os.environ.get(name, ""))

    def redact(self, text: str) -> str:
        text = self._masker.mask_text(text)
        for shape in _SHAPES:
            text = shape.sub(rf"\1{MASK}", text)
        return text
