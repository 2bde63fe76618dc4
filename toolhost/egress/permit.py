from collections.abc import Callable
from dataclasses import dataclass, field

from toolhost.egress.cancellation import Cancellation
from toolhost.egress.messages import Request
from toolhost.egress.secret_guard import SecretGuard
from toolhost.errors import BlockedError
from toolhost.vault.hosts import is_listed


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

    def admit(self, request: Request) -> None:
        """Comes before the name is looked up, as a look-up can carry a secret off too."""
        self.secrets.check(request)
        url = request.url
        if self.allowed_hosts and not is_listed(self.allowed_hosts, url.host, url.port):
            raise BlockedError(
                f"{url.authority} is not among this tool's allowed hosts ({', '.join(self.allowed_hosts)}). "
                "An admin can add it there."
            )
