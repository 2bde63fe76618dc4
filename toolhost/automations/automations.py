"""`Automations`: all that the interfaces call."""

from toolhost.automations.bot import Bot
from toolhost.automations.deliveries import Deliveries
from toolhost.automations.firings import Firings
from toolhost.automations.store import AutomationStore
from toolhost.automations.webhook import Webhook
from toolhost.jobs import Handler
from toolhost.personas.chats import Personas
from toolhost.services import Services
from toolhost.tools.runner import Runner
from toolhost.tools.store import ToolStore


class Automations:
    def __init__(self, services: Services, tools: ToolStore, runner: Runner, personas: Personas) -> None:
        self.store = AutomationStore(services, tools, personas.store)
        self.firings = Firings(services, self.store, tools, runner, personas)
        self.deliveries = Deliveries(services.database)
        self._bot = Bot(services, personas, self.deliveries)
        self.webhook = Webhook(services, self._bot, self.firings, self.deliveries)

    @property
    def handlers(self) -> tuple[Handler, ...]:
        """For `services.jobs.start`."""
        return (self._bot.handler, *self.firings.handlers)
