"""/chat, where members and admins talk to personas as themselves."""

from flask import Blueprint, Flask

from toolhost.web.chat import connections, messages, pages
from toolhost.web.people.access import for_people
from toolhost.web.people.sign_in import CHAT_PATH


def register_chat(app: Flask) -> None:
    chat = for_people(Blueprint("chat", __name__, url_prefix=CHAT_PATH))
    for module in (pages, messages, connections):
        chat.register_blueprint(module.blueprint)
    app.register_blueprint(chat)
