"""The one way out to the network."""

from toolhost.services.egress.client import Egress
from toolhost.services.egress.messages import Redirects, Request, Response
from toolhost.services.egress.permit import Permit
from toolhost.services.egress.secret_guard import SecretGuard

__all__ = ["Egress", "Permit", "Redirects", "Request", "Response", "SecretGuard"]
