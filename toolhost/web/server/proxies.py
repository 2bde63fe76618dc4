"""Shows the app a request as its client made it, although a reverse proxy came between."""

from collections.abc import Iterable
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.middleware.proxy_fix import ProxyFix

from toolhost.settings import Settings


def behind_proxies(app: WSGIApplication, settings: Settings) -> WSGIApplication:
    if settings.trusted_proxies:
        # Each proxy adds to the list of addresses, while the scheme and the host are passed on as they are.
        app = ProxyFix(app, x_for=settings.trusted_proxies, x_proto=1, x_host=1)
    prefix = urlsplit(settings.public_url).path
    return _under(prefix, app) if prefix else app


def _under(prefix: str, app: WSGIApplication) -> WSGIApplication:
    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ["SCRIPT_NAME"] = prefix
        # Some proxies take the prefix off, and some leave it.
        if f"{environ['PATH_INFO']}/".startswith(f"{prefix}/"):
            environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(prefix) or "/"
        return app(environ, start_response)

    return serve
