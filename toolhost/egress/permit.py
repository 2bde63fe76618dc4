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

_ITS_OWNER = (
    "the connection or sign-in provider that uses it, on its page in the panel "
    "or with the --private-host option of `toolhost connection` or `toolhost provider`"
)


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
    private_hosts_of: str | None = "this tool"
    """What an admin edits to open a private address, and where. None if only the site's setting does that."""

    @classmethod
    def for_host(cls, private_hosts: tuple[str, ...] | None, seconds: float, response_bytes: int) -> Self:
        """For a request that toolhost makes itself, under the address rules.

        `private_hosts` are those of a connection or a sign-in provider, and None where there is neither.
        """
        guard = SecretGuard((), "", ())
        owner = None if private_hosts is None else _ITS_OWNER
        return cls(
            (), private_hosts or (), guard, seconds, response_bytes, lambda: None, private_hosts_of=owner
        )

    @property
    def private_address_remedy(self) -> str:
        if self.private_hosts_of is None:
            return "An admin can open it in TOOLHOST_PRIVATE_HOSTS, which opens it to all tools too."
        return (
            f"An admin can list it under the private hosts of {self.private_hosts_of}. "
            "The environment variable TOOLHOST_PRIVATE_HOSTS opens it to all tools."
        )

    def admit(self, request: Request) -> None:
        """Comes before the name is looked up, as a look-up can carry a secret off too."""
        self.secrets.check(request)
        url = request.url
        if self.allowed_hosts and not is_listed(self.allowed_hosts, url.host, url.port):
            raise BlockedError(
                f"{url.authority} is not among this tool's allowed hosts ({', '.join(self.allowed_hosts)}). "
                "An admin can add it there."
            )
