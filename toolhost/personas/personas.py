"""`Personas`: all that the interfaces call."""

from toolhost.accounts.caller import PYTHON, Caller
from toolhost.models.messages import Message
from toolhost.personas.agents import ScriptAgents
from toolhost.personas.chats import Chats, Events, reply_of
from toolhost.personas.conversations import Conversations
from toolhost.personas.events import Reply
from toolhost.personas.import_export import ImportExport
from toolhost.personas.openings import Decision
from toolhost.personas.options import ChatOptions, Tools
from toolhost.personas.own_loop import OwnLoop
from toolhost.personas.spec import Persona
from toolhost.personas.store import PersonaStore
from toolhost.personas.toolbox import Toolbox
from toolhost.services import Services
from toolhost.tools.run_log import RunLog
from toolhost.tools.runner import Runner
from toolhost.tools.store import ToolStore


class Personas:
    def __init__(self, services: Services, tools: ToolStore, runner: Runner, runs: RunLog) -> None:
        self.store = PersonaStore(services.database)
        self.conversations = Conversations(services.database)
        self.toolbox = Toolbox(services, tools, runner)
        self.own_loop = OwnLoop(tools, self.toolbox)
        self.import_export = ImportExport(services.database, tools, self.store, services.settings.limits)
        self._chats = Chats(services, self.store, self.conversations, self.toolbox, runs)
        self.agents = ScriptAgents(self.store, self._chats)

    def stream(
        self, persona: str | Persona, message: str | Message, options: ChatOptions | None = None
    ) -> Events:
        """A turn's events. Closing them stops the turn; what was said and done is kept."""
        return self._chats.begin(persona, message, options or ChatOptions(caller=PYTHON), streaming=True)

    def chat(
        self, persona: str | Persona, message: str | Message, options: ChatOptions | None = None
    ) -> Reply:
        """A turn's reply. Raises TurnError, which holds the reply so far."""
        return reply_of(
            self._chats.begin(persona, message, options or ChatOptions(caller=PYTHON), streaming=False)
        )

    def decide(
        self,
        conversation: str,
        use_id: int,
        *,
        approved: bool,
        by: str,
        persona: Persona | None = None,
        tools: Tools = (),
        streaming: bool = True,
    ) -> Events:
        """Approves or declines a waiting call, and goes on. What was not stored must be given again."""
        return self._chats.carry_on(
            conversation, Decision(use_id, approved, by), persona, tools, streaming=streaming
        )

    def resume(
        self,
        conversation: str,
        *,
        persona: Persona | None = None,
        tools: Tools = (),
        caller: Caller | None = None,
    ) -> Events:
        """Goes on with a turn that failed or was interrupted. No call runs a second time.

        It keeps the limits of whoever began it. A `caller` takes their place, and can only narrow its tools.
        """
        return self._chats.carry_on(conversation, None, persona, tools, streaming=True, caller=caller)
