import ssl
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import httpcore

from toolhost.egress.addresses import PrivateAddressError, is_public, permitted
from toolhost.egress.bodies import read_body, stream_body
from toolhost.egress.messages import Redirects, Request, Response, Url
from toolhost.egress.permit import Credential, Permit
from toolhost.egress.pool import Connection, ConnectionPool, Route
from toolhost.egress.redirects import is_redirect, redirected
from toolhost.egress.sockets import Dialer, UnknownHostError
from toolhost.egress.trusted import proxy_url, tls_context
from toolhost.errors import BlockedError, HttpError, InvalidError
from toolhost.lazy import built_once
from toolhost.settings import Settings
from toolhost.vault.hosts import address_in, is_listed, normal_hosts, parse_host

MAX_REDIRECTS = 10
# Many servers hang up on an idle connection after 5 s, and a request sent just then would fail.
_KEEP_ALIVE_SECONDS = 4
_EVERY_ADDRESS = ("0.0.0.0/0", "::/0")
_LOCALHOST = ("127.0.0.1", "::1")


class Egress:
    """Sends through httpcore, the transport of httpx, where an address can be judged as its socket opens."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._private_hosts = _private_hosts(settings)
        self._proxy_url = proxy_url(settings)
        self._pool = ConnectionPool(self._connect)
        self.request_seconds = settings.limits.http_seconds
        if settings.ca_bundle:
            # A wrong file is named now, and not at the first https request.
            _ = self._tls

    def send(self, request: Request, permit: Permit, redirects: Redirects = "manual") -> Response:
        deadline = time.monotonic() + permit.seconds
        credential = permit.credential
        for hops in range(MAX_REDIRECTS + 1):
            permit.admit(request)
            url = request.url
            if credential and not is_listed(credential.hosts, url.host, url.port):
                if hops == 0:
                    raise BlockedError(
                        f"The connection {credential.name} is only for {', '.join(credential.hosts)}, "
                        f"and not for {url.authority}. An admin can add a host to it."
                    )
                # For good: a stranger must not be able to send the request back with it.
                credential = None
            with permit.echoes.removed_from_errors():
                if credential:
                    response = self._send_with(credential, request, permit, deadline)
                else:
                    response = self._send_once(request, permit, deadline)
            # Before a redirect is followed, as its address may repeat the credential.
            response = permit.echoes.removed_from(response)
            if redirects == "manual" or not is_redirect(response):
                return replace(response, redirected=hops > 0)
            if redirects == "error":
                raise HttpError(f'{request.url.authority} redirected the request, and `redirect` is "error".')
            permit.count_redirect()
            request = redirected(request, response, permit.secrets)
        raise HttpError(f"The request was redirected more than {MAX_REDIRECTS} times.")

    def stream(self, request: Request, permit: Permit) -> Iterator[Response | bytes]:
        """The response with no body, then the body's pieces as they come. It follows no redirect."""
        permit.admit(request)
        deadline = time.monotonic() + permit.seconds
        with self._lent(request.url, permit, deadline) as http, _opened(http, request) as (head, pieces):
            yield head
            yield from stream_body(pieces, _encoding_of(head), permit.response_bytes)

    def send_trusted(self, request: Request, seconds: float, response_bytes: int) -> Response:
        """To a destination that an admin set: the same bounds, CA bundle and proxy, but no address rule."""
        with self._translated_errors(request.url, seconds), self.lend_trusted(request.url, seconds) as lent:
            return _read_response(lent.http, request, response_bytes)

    @contextmanager
    def lend_trusted(self, url: Url, seconds: float) -> Iterator[Connection]:
        """A connection for one such request, for a caller that streams. Only its time is bounded."""
        with self._pool.lend(Route(url.scheme, url.host, url.port, _EVERY_ADDRESS)) as connection:
            connection.dialer.deadline = time.monotonic() + seconds
            yield connection

    def refuse_plain_text(self, url: Url, private_hosts: Sequence[str], listed: Sequence[str]) -> None:
        """A credential goes over http only on a private network, or to a host `listed` with that port."""
        opened = [*self._private_hosts, *private_hosts, *(host for host in listed if parse_host(host).port)]
        address = address_in(url.host)
        is_private = not is_public(address) if address else url.host == "localhost"
        if url.scheme == "http" and not is_private and not is_listed(opened, url.host, url.port):
            raise BlockedError(
                f"A credential is not sent to {url.authority} over plain http. Use https, or have an admin "
                "list that name among the connection's private hosts."
            )

    def refuse_plainly_private(self, url: Url, permit: Permit) -> None:
        """Ahead of a request, as far as the URL shows. A look-up would tell the name to its owner."""
        written = _LOCALHOST if url.host == "localhost" else [url.host]
        if addresses := [address for host in written if (address := address_in(host))]:
            with _with_remedy(permit):
                permitted(url.host, url.port, addresses, self._private_hosts + permit.private_hosts)

    def close(self) -> None:
        self._pool.close()

    def _send_with(
        self, credential: Credential, request: Request, permit: Permit, deadline: float
    ) -> Response:
        opened = permit.private_hosts + credential.private_hosts
        owner = (
            f"the connection {credential.name}, on its page in the panel "
            "or with the --private-host option of `toolhost connection set`"
        )
        permit = replace(permit, private_hosts=opened, private_hosts_of=owner)
        self.refuse_plain_text(request.url, permit.private_hosts, credential.hosts)
        response = credential.send(request, lambda sent: self._send_once(sent, permit, deadline), deadline)
        return replace(response, url=request.url)

    def _send_once(self, request: Request, permit: Permit, deadline: float) -> Response:
        with self._lent(request.url, permit, deadline) as http:
            return _read_response(http, request, permit.response_bytes)

    @contextmanager
    def _lent(self, url: Url, permit: Permit, deadline: float) -> Iterator[httpcore.ConnectionPool]:
        route = Route(url.scheme, url.host, url.port, self._private_hosts + permit.private_hosts)
        with (
            _with_remedy(permit),
            self._translated_errors(url, permit.seconds),
            self._pool.lend(route) as connection,
        ):
            connection.dialer.deadline = deadline
            if self._proxy_url:
                # The proxy opens the socket, and may know names that this machine cannot resolve.
                with suppress(UnknownHostError):
                    connection.dialer.judge(url.host, url.port)
            with permit.cancellation.watching(connection.dialer):
                yield connection.http

    @contextmanager
    def _translated_errors(self, url: Url, seconds: float) -> Iterator[None]:
        try:
            yield
        except httpcore.TimeoutException:
            raise HttpError(f"The request to {url.authority} timed out after {seconds:.3g} s.") from None
        except (httpcore.NetworkError, httpcore.ProtocolError, httpcore.ProxyError) as error:
            raise HttpError(self._describe(url, error)) from None

    def _describe(self, url: Url, error: Exception) -> str:
        cause = error.args[0] if error.args else error
        failed = f"The request to {url.authority}{' through the proxy' if self._proxy_url else ''} failed"
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"{failed}: its certificate is not trusted ({cause.verify_message}). "
                "An admin can add a private authority with TOOLHOST_CA_BUNDLE."
            )
        return f"{failed}: {str(getattr(cause, 'strerror', None) or cause).rstrip('.')}."

    def _connect(self, route: Route) -> Connection:
        dialer = Dialer(route.private_hosts, dials_proxy=self._proxy_url is not None)
        http = httpcore.ConnectionPool(
            ssl_context=self._tls if route.scheme == "https" else None,
            proxy=self._proxy(self._proxy_url) if self._proxy_url else None,
            keepalive_expiry=_KEEP_ALIVE_SECONDS,
            network_backend=dialer,
        )
        return Connection(route, dialer, http)

    def _proxy(self, url: Url) -> httpcore.Proxy:
        user, _, password = (url.login or b"").partition(b":")
        tls = self._tls if url.scheme == "https" else None
        return httpcore.Proxy(url.origin, auth=(user, password) if url.login else None, ssl_context=tls)

    @built_once
    def _tls(self) -> ssl.SSLContext:
        return tls_context(self._settings)


@contextmanager
def _with_remedy(permit: Permit) -> Iterator[None]:
    try:
        yield
    except PrivateAddressError as error:
        raise BlockedError(f"{error} {permit.private_address_remedy}") from None


def _read_response(http: httpcore.ConnectionPool, request: Request, limit: int) -> Response:
    with _opened(http, request) as (head, pieces):
        return replace(head, body=read_body(pieces, _encoding_of(head), limit))


@contextmanager
def _opened(http: httpcore.ConnectionPool, request: Request) -> Iterator[tuple[Response, Iterator[bytes]]]:
    url = request.url
    target = httpcore.URL(scheme=url.scheme, host=url.host, port=url.port, target=url.target)
    with http.stream(request.method, target, headers=request.wire_headers(), content=request.body) as reply:
        lines = [(name.decode().lower(), value.decode(errors="replace")) for name, value in reply.headers]
        reason = reply.extensions["reason_phrase"].decode(errors="replace")
        yield Response(url, reply.status, reason, lines, b""), reply.iter_stream()


def _encoding_of(response: Response) -> str:
    return ", ".join(response.values_of("content-encoding"))


def _private_hosts(settings: Settings) -> tuple[str, ...]:
    try:
        return normal_hosts(settings.private_hosts)
    except InvalidError as error:
        raise InvalidError(f"TOOLHOST_PRIVATE_HOSTS: {error}") from None
