from __future__ import annotations

from collections.abc import Generator
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING

from cachetools import LRUCache

from toolhost.db.database import Database
from toolhost.errors import NotFoundError, SecretError
from toolhost.lazy import built_once
from toolhost.models.check import ConnectionTest, check_model
from toolhost.models.messages import Completion, ModelEvent, Prompt, TokenUse
from toolhost.models.meter import Meter
from toolhost.models.spec import ModelSpec
from toolhost.models.store import ModelStore
from toolhost.models.tokens import rough_tokens
from toolhost.settings import Settings
from toolhost.vault.vault import Vault

if TYPE_CHECKING:
    from toolhost.egress import Egress
    from toolhost.models.answer import Answer, Draft, Spent
    from toolhost.models.connection import Connection

ANSWER_SECONDS = 600
TEST_SECONDS = 60


class Models(ModelStore):
    """Pydantic AI and the SDKs load with the first request, not with this module."""

    def __init__(self, settings: Settings, database: Database, vault: Vault) -> None:
        super().__init__(database)
        self._settings = settings
        self._vault = vault
        self._connections: LRUCache[tuple[str | None, ...], Connection] = LRUCache(64)
        self._lock = Lock()

    def close(self) -> None:
        if "_egress" in vars(self):
            self._egress.close()

    def ask(
        self,
        model: ModelSpec,
        prompt: Prompt,
        *,
        streaming: bool,
        seconds: float = ANSWER_SECONDS,
        meter: Meter | None = None,
    ) -> Answer:
        """Nothing is sent until the answer is read."""
        from toolhost.models.answer import Answer, Draft

        draft = Draft(seconds)
        return Answer(self._events(model, prompt, streaming, draft, meter or Meter()), draft)

    def complete(
        self,
        model: ModelSpec,
        prompt: Prompt,
        *,
        streaming: bool = False,
        seconds: float = ANSWER_SECONDS,
        meter: Meter | None = None,
    ) -> Completion:
        *_, completion = self.ask(model, prompt, streaming=streaming, seconds=seconds, meter=meter)
        assert isinstance(completion, Completion)
        return completion

    def test(self, model: ModelSpec, meter: Meter | None = None) -> ConnectionTest:
        """Makes a tool call and a second turn. The model need not be stored."""
        complete = partial(self.complete, model, streaming=True, seconds=TEST_SECONDS, meter=meter)
        return check_model(complete, model.name, model.output_tokens)

    def _events(
        self, model: ModelSpec, prompt: Prompt, streaming: bool, draft: Draft, meter: Meter
    ) -> Generator[ModelEvent, None, None]:
        from toolhost.models.answer import read_answer

        def settle(spent: Spent) -> TokenUse:
            use = TokenUse(input_tokens=spent.tokens.input, output_tokens=spent.tokens.output)
            meter.add(use)
            return use

        ask = partial(self._connection_to(model).ask, model, prompt, streaming, draft)
        yield from read_answer(draft, ask, model.name, rough_tokens(prompt), settle)

    @built_once
    def _egress(self) -> Egress:
        from toolhost.egress import Egress

        return Egress(self._settings)

    def _connection_to(self, model: ModelSpec) -> Connection:
        from toolhost.models.connection import Connection

        # The key is read each time, so that a change made by another process takes effect at once.
        key = self._key_of(model)
        server = (model.provider, model.url, model.model_id, key)
        with self._lock:
            if server not in self._connections:
                self._connections[server] = Connection(self._egress, model, key)
            return self._connections[server]

    def _key_of(self, model: ModelSpec) -> str | None:
        if model.secret is None:
            return None
        try:
            key = self._vault.value_for(model.secret, model.url, f"the model '{model.name}'").strip()
        except NotFoundError:
            raise SecretError(f"The model '{model.name}' names a secret that does not exist.") from None
        if not (key.isascii() and key.isprintable()):
            raise SecretError(f"The secret '{model.secret}' cannot be an API key: it has unusual characters.")
        return key
