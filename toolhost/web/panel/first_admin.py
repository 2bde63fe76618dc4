"""The link that creates the first admin. It comes from the secret key, so every node knows it."""

from toolhost.host import Toolhost
from toolhost.web.html.sessions import PANEL_PATH


def first_admin_token(host: Toolhost) -> str | None:
    """None once there is an admin; the last one cannot be deleted."""
    return None if host.services.admins.exist() else host.services.cipher.derive("first admin").hex()[:32]


def first_admin_path(host: Toolhost) -> str | None:
    token = first_admin_token(host)
    return token and f"{PANEL_PATH}/welcome/{token}"
