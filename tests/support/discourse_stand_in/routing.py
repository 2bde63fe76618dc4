import re
from dataclasses import dataclass

from tests.support.web_server import Reply
from toolhost.forum import Reader

ROUTES = []


def route(method, template):
    """`template` is written as in the OpenAPI file. The handler gets a Call and the path's values."""
    pattern = re.sub(r"\\\{(\w+)\\\}", _placeholder, re.escape(template))

    def register(handler):
        ROUTES.append((method, template, re.compile(pattern), handler))
        return handler

    return register


def _placeholder(match):
    return r"(-?\d+)" if match[1].endswith(("id", "number")) else "([^/]+)"


@dataclass
class Call:
    site: object
    user: object
    query: dict
    body: dict

    @property
    def reader(self):
        return Reader(self.user)

    @property
    def forum(self):
        return self.site.forum

    def param(self, name, default=None):
        return self.query.get(name, [default])[0]


def failure(status, error_type, text="Non autorisé"):
    """Its text is localised, so a client must go by the status and the type."""
    return Reply({"errors": [text], "error_type": error_type}, status)


FORBIDDEN = failure(403, "invalid_access")
NOT_FOUND = failure(404, "not_found", "Introuvable")
