from __future__ import annotations

import time
from collections.abc import Iterator
from threading import Lock
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from pydantic import BaseModel

from toolhost.db.database import Database
from toolhost.errors import ModelError, SecretError
from toolhost.models.messages import Completion, Message, ModelEvent, Prompt
from toolhost.models.spec import ModelSpec, Provider
from toolhost.models.store import ModelStore
from toolhost.settings import Settings
from toolhost.vault.hosts import is_listed
from toolhost.vault.vault import Vault

if TYPE_CHECKING:
    from toolhost.models.connection import Connection

ANSWER_SECONDS = 600
TEST_SECONDS = 30


class ConnectionTest(BaseModel):
    ok: bool
    message: str
    """What the model said, or why it could not."""
    ms: int


class Models(ModelStore):
    def __init__(self, settings: Settings, database: Database, vault: Vault) -> None:
        super().__init__(database)
        self._settings = settings
        self._vault = vault
        self._connections: dict[tuple[Provider, str, str | None], Connection] = {}
        self._lock = Lock()

    def close(self) -> None:
        for connection in self._connections.values():
            connection.close()

    def ask(
        self, model: ModelSpec, prompt: Prompt, *, streaming: bool, seconds: float = ANSWER_SECONDS
    ) -> Iterator[ModelEvent]:
        """Yields each request as it is sent, the answer's text as it comes, and last the Completion."""
        return self._connection_to(model).ask(model, prompt, streaming=streaming, seconds=seconds)

    def complete(self, model: ModelSpec, prompt: Prompt, *, seconds: float = ANSWER_SECONDS) -> Completion:
        *_, completion = self.ask(model, prompt, streaming=False, seconds=seconds)
        assert isinstance(completion, Completion)
        return completion

    def test(self, model: ModelSpec) -> ConnectionTest:
        """Asks for one word. The model need not be stored."""
        prompt = Prompt([Message(role="user", content="Answer with the one word OK.")], max_tokens=32)
        started = time.monotonic()
        try:
            ok, message = True, self.complete(model, prompt, seconds=TEST_SECONDS).message.text
        except (ModelError, SecretError) as error:
            ok, message = False, str(error)
        return ConnectionTest(ok=ok, message=message, ms=round((time.monotonic() - started) * 1000))

    def _connection_to(self, model: ModelSpec) -> Connection:
        from toolhost.models.connection import Connection

        # The key is read each time, so that a change made by another process takes effect at once.
        server = (model.provider, model.url, self._key_of(model))
        with self._lock:
            if server not in self._connections:
                self._connections[server] = Connection(self._settings, *server)
            return self._connections[server]

    def _key_of(self, model: ModelSpec) -> str | None:
        if model.secret is None:
            return None
        if (secret := self._vault.open_all([model.secret]).get(model.secret)) is None:
            raise SecretError(f"The model '{model.name}' names a secret that does not exist.")
        hosts, url = secret.hosts, urlsplit(model.url)
        if hosts and not is_listed(
            hosts, url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
        ):
            raise SecretError(
                f"The secret '{model.secret}' may go only to {', '.join(hosts)}, "
                f"but the model '{model.name}' is at {url.netloc}."
            )
        key = secret.value.strip()
        if not (key.isascii() and key.isprintable()):
            raise SecretError(f"The secret '{model.secret}' cannot be an API key: it has unusual characters.")
        return key
