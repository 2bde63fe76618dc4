"""Turns a connection into the credential that a request carries."""

from toolhost.connections.store import Connection
from toolhost.egress import Egress
from toolhost.vault.vault import Vault


class HttpConnections:
    def __init__(self, vault: Vault, egress: Egress) -> None:
        self._vault = vault
        self._egress = egress

    def test(self, connection: Connection) -> str:
        if secret := connection.spec.secret:
            self._vault.value(secret)
        return "Its secret can be read. Nothing was sent."
