from typing import Literal

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from toolhost.errors import InvalidError

# Checking a key cannot be interrupted, and its cost grows with the cube of the size.
MAX_BITS = 8192
_NOT_RSA = "Expected an RSA private key for signing"


class RsaSigner:
    """Keeps the keys that it has checked: the check costs far more than a signature."""

    def __init__(self) -> None:
        self._keys: dict[bytes, rsa.RSAPrivateKey] = {}

    def sign(self, pem: bytes, data: bytes, algorithm: Literal["sha256", "sha1"]) -> bytes:
        digest = hashes.SHA256() if algorithm == "sha256" else hashes.SHA1()
        try:
            if pem not in self._keys:
                self._keys[pem] = _checked_key(pem)
            return self._keys[pem].sign(data, padding.PKCS1v15(), digest)
        except TypeError:
            raise InvalidError("Invalid RSA private key: it is encrypted with a password") from None
        except (ValueError, UnsupportedAlgorithm):
            raise InvalidError("Invalid RSA private key: expected PKCS#1 or PKCS#8, as PEM text") from None


def _checked_key(pem: bytes) -> rsa.RSAPrivateKey:
    if b"PUBLIC KEY-----" in pem and b"PRIVATE KEY-----" not in pem:
        raise InvalidError(_NOT_RSA)
    key = serialization.load_pem_private_key(pem, None, unsafe_skip_rsa_key_validation=True)
    if not isinstance(key, rsa.RSAPrivateKey):
        raise InvalidError(_NOT_RSA)
    if key.key_size > MAX_BITS:
        raise InvalidError(f"Invalid RSA private key: it has more than {MAX_BITS} bits")
    # Building it anew runs the check that was put off until the size was known.
    return key.private_numbers().private_key()
