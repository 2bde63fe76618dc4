"""The signed JWT that a provider trades for a token (RFC 7523)."""

from dataclasses import dataclass

from authlib.oauth2.rfc7523 import JWTBearerGrant, private_key_jwt_sign
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from joserfc.jwk import ECKey, RSAKey
from pydantic import BaseModel, Field, ValidationError

from toolhost.connections.http.specs import SignedJwt
from toolhost.errors import ConnectionFailedError

# Salesforce takes none that lasts longer.
_SECONDS = 180


class KeyFile(BaseModel):
    """As Google gives it for a service account."""

    private_key: str = Field(repr=False)
    private_key_id: str | None = None
    client_email: str | None = None
    token_uri: str | None = None


@dataclass(frozen=True)
class Signer:
    spec: SignedJwt
    file: KeyFile

    @classmethod
    def of(cls, spec: SignedJwt, secret: str) -> "Signer":
        try:
            is_file = secret.lstrip().startswith("{")
            return cls(spec, KeyFile.model_validate_json(secret) if is_file else KeyFile(private_key=secret))
        except ValidationError:
            raise _no_key(spec) from None

    @property
    def token_url(self) -> str:
        return self._required(self.spec.token_url or self.file.token_uri, "a token URL")

    def assertion(self) -> str:
        spec = self.spec
        if (found := _signing_key(self.file.private_key)) is None:
            raise _no_key(spec)
        key, algorithm = found
        return JWTBearerGrant.sign(
            key,
            issuer=self._required(spec.issuer or self.file.client_email, "an issuer"),
            audience=spec.audience or self.token_url,
            subject=spec.subject,
            claims={"scope": " ".join(spec.scopes)} if spec.scopes else None,
            header={"alg": algorithm} | ({"kid": kid} if (kid := self.file.private_key_id) else {}),
            expires_in=_SECONDS,
        )

    def _required(self, value: str | None, what: str) -> str:
        if not value:
            raise ConnectionFailedError(
                f"The connection {self.spec.name} needs {what}, as its secret has none."
            )
        return value


def client_assertion(secret_name: str, pem: str, client_id: str, issuer: str) -> str:
    """Stands in for a client secret, as `private_key_jwt`."""
    if (found := _signing_key(pem)) is None:
        raise ConnectionFailedError(
            f"The secret {secret_name} must hold an RSA or P-256 private key in PEM with no password."
        )
    return private_key_jwt_sign(found[0], client_id, issuer, found[1], expires_in=_SECONDS)


def _signing_key(pem: str) -> tuple[RSAKey | ECKey, str] | None:
    """With its algorithm."""
    pem = pem.strip()
    try:
        key = load_pem_private_key(pem.encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return None
    if isinstance(key, rsa.RSAPrivateKey):
        return RSAKey.import_key(pem), "RS256"
    if isinstance(key, ec.EllipticCurvePrivateKey) and isinstance(key.curve, ec.SECP256R1):
        return ECKey.import_key(pem), "ES256"
    return None


def _no_key(spec: SignedJwt) -> ConnectionFailedError:
    return ConnectionFailedError(
        f"The secret {spec.secret} must hold a service account's JSON key file, "
        "or an RSA or P-256 private key in PEM with no password."
    )
