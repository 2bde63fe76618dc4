"""The one way out to the network."""

from toolhost.egress.cancellation import Cancellation
from toolhost.egress.client import Egress
from toolhost.egress.messages import Redirects, Request, Response
from toolhost.egress.permit import Permit
from toolhost.egress.secret_guard import SecretGuard

__all__ = ["Cancellation", "Egress", "Permit", "Redirects", "Request", "Response", "SecretGuard"]
