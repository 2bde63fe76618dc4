"""The CA bundle and the proxy, which also apply to destinations that an admin sets, such as a model."""

import ssl

import certifi

from toolhost.egress.messages import Url
from toolhost.errors import InvalidError, ToolhostError
from toolhost.settings import Settings


def tls_context(settings: Settings) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=certifi.where())
    if bundle := settings.ca_bundle:
        try:
            context.load_verify_locations(bundle.expanduser())
        except OSError as error:
            raise InvalidError(
                f"TOOLHOST_CA_BUNDLE: {bundle} is not a readable PEM file ({error.strerror})."
            ) from None
    return context


def proxy_url(settings: Settings) -> Url | None:
    try:
        return Url.parse(settings.proxy.get_secret_value()) if settings.proxy else None
    except ToolhostError:
        raise InvalidError("TOOLHOST_PROXY must be a URL such as http://proxy.internal:3128.") from None
