import json
from email import message_from_bytes, policy
from urllib.parse import unquote

from tests.support.discourse_stand_in import accounts, chat, connect, discourse_ai, posting, topics, uploads  # noqa: F401
from tests.support.discourse_stand_in.openapi import Operation
from tests.support.discourse_stand_in.routing import FORBIDDEN, NOT_FOUND, ROUTES, Call, failure
from tests.support.web_server import Reply, WebServer
from toolhost.db.database import Database
from toolhost.db.forum import ForumCategoryGroupRow
from toolhost.db.schema import migrate
from toolhost.errors import DeniedError, ForumError
from toolhost.forum import SYSTEM_READER
from toolhost.forum.built_in.browser import Browser
from toolhost.forum.built_in.setup import Setup
from toolhost.forum.built_in.writing import BuiltInForum
from toolhost.forum.site import LiveForum
from toolhost.settings import Settings


class DiscourseStandIn:
    """Its content lives in a built-in forum of its own: fill it through `setup` and `forum`."""

    api_key = "5f1d0c7a9be34c2d8a6f4e1b7c3d9a20"
    bot_username = "helper"

    def __init__(self, folder):
        self.database = Database(Settings.load(home=folder, database_url=f"sqlite:///{folder}/toolhost.db"))
        migrate(self.database)
        self.setup, self.browser = Setup(self.database), Browser(self.database)
        self.forum = BuiltInForum(self.database, "")
        self.setup.add_user(self.bot_username)
        self.server = WebServer()
        self.server.on("*", self._answer)

        self.subfolder = ""
        self.old_tags = False
        """A site from before 2026."""
        self.detailed_404 = False
        self.automatic_group_names = {}
        """Their names in the site's language."""
        self.trust_levels = {}
        """By username. The default is 1."""
        self.suspended = set()
        self.may_not_create_topics = set()
        self.deleted_users = set()
        """Usernames. What they wrote stays."""
        self.read_only_categories = set()
        self.staff_tags = set()
        self.blocked_words = set()
        self.channel_statuses = {}
        self.unthreaded_channels = set()
        self.web_hooks = []
        self.login_required = False
        self.connect_secrets = None
        """DiscourseConnect's, by host. None has enable_discourse_connect_provider off."""
        self.in_browser = None
        """The username that the visitor's cookie stands for."""
        self.emails = {}
        self.holds_posts = False
        self.unlisted_categories = set()
        """Names that /site.json leaves out, as a big site does."""
        self.storage_url = None
        """Where downloads redirect to."""
        self.next_replies = []
        """Each answers one request, in place of its route."""

        self.secure_uploads = {}
        """By short URL, the id of the post that decides who may open it."""
        self.attachments = {}
        """By a chat message's id, its files, as `store_file` returns them."""
        self.tags_by_group = False
        self.listed_groups = {}
        """By id, the names of the groups in /site.json."""
        self.ai_tools, self.ai_agents = [], []
        self.ai_routes = "ai-agents"
        """`ai-personas` before 2026, and None with the plugin off."""

        self.files = {}
        self.memberships = set()
        self.mails = []
        """The addresses that the site has written to."""
        self.deleted_topics = set()
        self.recent_posts = {}
        self.violations = []

    @property
    def url(self):
        return self.server.url + self.subfolder

    @property
    def requests(self):
        return self.server.requests

    def connect(self, services, **more):
        services.vault.set("discourse_key", self.api_key)
        live = LiveForum(url=self.url, api_key_secret="discourse_key", bot_username=self.bot_username, **more)
        services.forums.verify(live)
        services.site.set_live_forum(live)
        self.requests.clear()

    def restrict(self, category, group):
        found = self.forum.category(SYSTEM_READER, category)
        with self.database.write() as session:
            session.add(ForumCategoryGroupRow(category_id=found.id, group_name=group))

    def __enter__(self):
        self.server.__enter__()
        return self

    def __exit__(self, *error):
        self.server.__exit__(*error)
        self.database.close()

    def _answer(self, request):
        if self.next_replies:
            return self.next_replies.pop(0)
        if not request.path.startswith(self.subfolder + "/"):
            return Reply("<html>Not found</html>", 404)
        if request.path == f"{self.subfolder}/session/sso_provider":
            return connect.answer(self, request.query)
        user = None
        if "Api-Key" in request.headers:
            user = self.forum.user(request.headers["Api-Username"].encode("latin-1").decode())
            # lib/auth/default_current_user_provider.rb: a staged user is not active.
            is_active = user and not user.staged and user.username not in self.suspended
            if request.headers["Api-Key"] != self.api_key or not is_active:
                return FORBIDDEN
        elif self.login_required or request.method != "GET":
            return failure(403, "not_logged_in")
        for method, template, pattern, handler in ROUTES:
            if method == request.method and (
                match := pattern.fullmatch(request.path.removeprefix(self.subfolder))
            ):
                values = [unquote(value) for value in match.groups()]
                return self._checked(Operation(method, template), handler, request, user, values)
        return NOT_FOUND

    def _checked(self, operation, handler, request, user, values):
        content_type, body = request.headers.get_content_type(), _body(request)
        self.violations += operation.request_problems(content_type, body)
        try:
            reply = handler(Call(self, user, request.query, body), *values)
        except DeniedError:
            return FORBIDDEN
        except ForumError as error:
            return Reply({"errors": [str(error)]}, 422)
        if isinstance(reply, Reply):
            return reply
        # The file describes today's sites.
        if not self.old_tags:
            reply = operation.completed(reply)
            self.violations += operation.reply_problems(reply)
        return reply


def _body(request):
    if not request.body:
        return None
    if request.headers.get_content_type() == "application/json":
        return json.loads(request.body)
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    form = {}
    for part in message_from_bytes(head + request.body, policy=policy.HTTP).iter_parts():
        name, data = part.get_param("name", header="Content-Disposition"), part.get_payload(decode=True)
        form[name] = SentFile(part.get_filename(), data) if part.get_filename() else data.decode()
    return {name: True if value == "true" else value for name, value in form.items()}


class SentFile(str):
    """A string to the schema, as OpenAPI has it: the file's name, with its bytes attached."""

    def __new__(cls, filename, data):
        file = super().__new__(cls, filename)
        file.data = data
        return file
