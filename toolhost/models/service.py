from __future__ import annotations

import time
from collections.abc import Generator
from contextlib import nullcontext
from functools import partial
from threading import Condition, Lock
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from cachetools import LRUCache

from toolhost.db.database import Database
from toolhost.errors import NotFoundError, SecretError
from toolhost.lazy import built_once
from toolhost.models.check import ConnectionTest, check_model
from toolhost.models.messages import Completion, Message, ModelEvent, Prompt, Spent, TokenUse, Waiting
from toolhost.models.spec import ModelSpec
from toolhost.models.store import ModelStore
from toolhost.models.tokens import rough_tokens
from toolhost.models.usage.ledger import BudgetHeldError, Entry, Ledger, Room
from toolhost.models.usage.meter import Meter
from toolhost.settings import Settings
from toolhost.stopping import on_stop
from toolhost.vault.vault import Vault

if TYPE_CHECKING:
    from toolhost.egress import Egress
    from toolhost.models.answer import Answer, Draft
    from toolhost.models.connection import Connection
    from toolhost.tracing import Span, Tracer

ANSWER_SECONDS = 600
TEST_SECONDS = 60
CLOSE_WAIT_SECONDS = 2
BUDGET_WAIT_SECONDS = 60


class Models(ModelStore):
    """Pydantic AI and the SDKs load with the first request, not with this module."""

    def __init__(self, settings: Settings, database: Database, vault: Vault, tracer: Tracer | None) -> None:
        super().__init__(database)
        self._settings = settings
        self._vault = vault
        self._tracer = tracer
        self._ledger = Ledger(database)
        self._connections: LRUCache[tuple[str | None, ...], Connection] = LRUCache(64)
        self._lock = Lock()
        self._unsettled = 0
        self._settled = Condition()

    def close(self) -> None:
        """A request that was just cancelled is settled on its reader's thread, which needs the database."""
        with self._settled:
            self._settled.wait_for(lambda: not self._unsettled, CLOSE_WAIT_SECONDS)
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
        answer = self.ask(model, prompt, streaming=streaming, seconds=seconds, meter=meter)
        on_stop(answer.cancel)
        *_, completion = answer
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

        tracer, prompt_tokens = self._tracer, rough_tokens(prompt)
        with tracer.span("chat", model.model_id, meter.span) if tracer else nullcontext() as span:
            ask = partial(self._connection_to(model).ask, model, prompt, streaming, draft)
            entry = yield from self._enter(model, meter, prompt_tokens, prompt.max_tokens, draft)
            if entry is None:
                yield Completion(Message(role="assistant", model=model.name), TokenUse(), "cancelled")
                return
            self._count_unsettled(1)

            def settle(spent: Spent) -> TokenUse:
                try:
                    use = self._ledger.settle(entry, spent)
                finally:
                    self._count_unsettled(-1)
                if span:
                    _describe(span, model, spent, use)
                return use

            yield from read_answer(draft, ask, model.name, prompt_tokens, settle)

    def _enter(
        self, model: ModelSpec, meter: Meter, prompt_tokens: int, max_tokens: int | None, draft: Draft
    ) -> Generator[Waiting, None, Entry | None]:
        """Waits while other answers hold a budget, since most take far less. None if it is cancelled."""
        from toolhost.models.answer import next_event

        exchange, tokens = draft.exchange, min(max_tokens or model.output_tokens, model.context_window)
        gives_up_at = time.monotonic() + min(BUDGET_WAIT_SECONDS, exchange.seconds / 2)
        while True:
            try:
                answer = Room(tokens, exchange.deadline - time.monotonic())
                return self._ledger.enter(model, meter, prompt_tokens, answer=answer)
            except BudgetHeldError:
                if time.monotonic() >= gives_up_at:
                    raise
            if not isinstance(event := next_event(draft), Waiting):
                return None
            yield event

    def _count_unsettled(self, change: int) -> None:
        with self._settled:
            self._unsettled += change
            self._settled.notify_all()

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


def _describe(span: Span, model: ModelSpec, spent: Spent, use: TokenUse) -> None:
    span.note(
        {
            "gen_ai.provider.name": model.served_by,
            "gen_ai.request.model": model.model_id,
            "gen_ai.response.finish_reasons": (spent.finish or "error",),
            "gen_ai.usage.input_tokens": use.input_tokens,
            "gen_ai.usage.output_tokens": use.output_tokens,
            "server.address": urlsplit(model.url).hostname,
            "toolhost.model": model.name,
            "toolhost.cost": use.cost,
        }
    )
