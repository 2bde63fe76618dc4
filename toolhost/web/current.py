from flask import current_app

from toolhost.host import Toolhost


def current_host() -> Toolhost:
    host: Toolhost = current_app.extensions["toolhost"]
    return host
