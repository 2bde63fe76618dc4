from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol, Self

from toolhost.egress.cancellation import Cancellation
from toolhost.egress.echoes import Echoes
from toolhost.egress.messages import Request, Response
from toolhost.egress.secret_guard import SecretGuard
from toolhost.errors import BlockedError
from toolhost.vault.hosts import is_listed

Send = Callable[[Request], Response]


class Credential(Protocol):
    """What a connection adds to the requests for its hosts."""

    @property
    def name(self) -> str: ...

    @property
    def hosts(self) -> tuple[str, ...]: ...

    @property
    def private_hosts(self) -> tuple[str, ...]: ...

    def send(self, request: Request, send: Send, deadline: float) -> Response:
        """Sends `request` with the credential, and once more if that had to be renewed."""


@dataclass(frozen=True)
class Permit:
    """What one request of a tool may do, with the redirects that follow from it."""

    allowed_hosts: tuple[str, ...]
    """Empty for any."""
    private_hosts: tuple[str, ...]
    secrets: SecretGuard
    seconds: float
    response_bytes: int
    count_redirect: Callable[[], None]
    """Raises when the run has made too many requests."""
    cancellation: Cancellation = field(default_factory=Cancellation)
    credential: Credential | None = None
    echoes: Echoes = field(default_factory=Echoes)

    @classmethod
    def for_host(cls, private_hosts: tuple[str, ...], seconds: float, response_bytes: int) -> Self:
        """For a request that toolhost makes itself, under the address rules."""
        return cls((), private_hosts, SecretGuard((), "", ()), seconds, response_bytes, lambda: None)

    def admit(self, request: Request) -> None:
        """Comes before the name is looked up, as a look-up can carry a secret off too."""
        self.secrets.check(request)
        url = request.url
        if self.allowed_hosts and not is_listed(self.allowed_hosts, url.host, url.port):
            raise BlockedError(
                f"{url.authority} is not among this tool's allowed hosts ({', '.join(self.allowed_hosts)}). "
                "An admin can add it there."
            )
