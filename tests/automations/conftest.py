from threading import Event

import httpx
import pytest
from sqlalchemy import delete

from tests.support.community import Community
from tests.support.discourse_stand_in.fixtures import stand_in  # noqa: F401
from tests.support.discourse_stand_in.webhooks import chat_delivery, connect_with_webhook, post_delivery
from tests.support.model_servers import model  # noqa: F401
from toolhost.db.jobs import JobRequestRow
from toolhost.forum import SYSTEM_READER
from toolhost.jobs import Job
from toolhost.web.app import create_app


class WiredSite(Community):
    """A live site whose webhook leads to the test's host."""

    def __init__(self, host, site, client, work):
        connect_with_webhook(site, host.services)
        super().__init__(host.services.forums, site.setup, site.forum)
        self.stand_in, self.client, self._work = site, client, work
        self.bot = site.forum.user(site.bot_username)

    def deliver(self, delivery):
        """Works the jobs that it calls for, and returns their number."""
        response = delivery.send(self.client)
        assert response.status_code == 200, response.text
        self._work()
        return response.json()["jobs"]

    def report(self, post, event="post_created", **changes):
        return self.deliver(post_delivery(self.stand_in, post.id, event, **changes))

    def post(self, user, topic, raw, **more):
        posted = self.reply(user, topic, raw, **more)
        self.report(posted)
        return posted

    def say(self, user, channel, text, **more):
        message = self.chat(user, channel.id, text, **more)
        self.deliver(chat_delivery(self.stand_in, message))
        return message

    def posts(self, topic):
        return self.stand_in.forum.first_posts(SYSTEM_READER, topic.topic_id, 1000)

    def answers(self, topic):
        return [post.raw for post in self.posts(topic) if post.user_id == self.bot.id]

    def chat_answers(self, channel, thread_id=None):
        history = self.stand_in.forum.chat_history(self.alice, channel.id, 100, thread_id=thread_id)
        return [one.message for one in history if one.user_id == self.bot.id]


@pytest.fixture
def work(host):
    """Does the waiting jobs on this thread. test_served.py has the real queue."""
    handlers = {handler.name: handler for handler in host.automations.handlers}

    def do_all():
        with host.services.database.write() as session:
            jobs = session.execute(
                delete(JobRequestRow).returning(JobRequestRow.id, JobRequestRow.name, JobRequestRow.arguments)
            ).all()
        for _id, name, arguments in sorted(jobs):
            handlers[name].run(Job(arguments, Event(), lambda _name, step: step()))

    return do_all


@pytest.fixture
def client(host):
    with httpx.Client(transport=httpx.WSGITransport(create_app(host)), base_url="http://127.0.0.1") as client:
        yield client


@pytest.fixture
def site(host, stand_in, client, work):  # noqa: F811
    return WiredSite(host, stand_in, client, work)


@pytest.fixture
def errors(host):
    return lambda: [entry.message for entry in host.services.error_log.list().items]
