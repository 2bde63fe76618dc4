"""A key, and how one is made."""

import os
from dataclasses import dataclass
from typing import Any, Literal

from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa, x25519

from toolhost.bindings.subtle.algorithm import (
    Algorithm,
    DataError,
    NotSupportedError,
    OperationError,
    given,
)
from toolhost.errors import LimitError

KeyType = Literal["secret", "private", "public"]

# Making or checking a private key cannot be interrupted, and its cost grows with the cube of the size.
MAX_PRIVATE_RSA_BITS = 4096
MAX_KEY_BYTES = 16_384

OCTET_KEYS: dict[str, tuple[Any, Any]] = {
    "Ed25519": (ed25519.Ed25519PrivateKey, ed25519.Ed25519PublicKey),
    "X25519": (x25519.X25519PrivateKey, x25519.X25519PublicKey),
}


@dataclass(frozen=True)
class Key:
    algorithm: Algorithm
    type: KeyType
    value: Any
    """Bytes for a secret key; else one of `cryptography`'s keys, of the algorithm's family."""

    @property
    def public(self) -> Any:
        return self.value.public_key() if self.type == "private" else self.value

    @property
    def measures(self) -> dict[str, object]:
        """What a CryptoKey's `algorithm` says of the key itself."""
        if self.algorithm.family == "RSA":
            exponent = unsigned(self.public.public_numbers().e)
            return {"modulusLength": self.value.key_size, "publicExponent": list(exponent)}
        return {"length": 8 * len(self.value)} if self.algorithm.family in ("AES", "HMAC") else {}


def generate(algorithm: Algorithm) -> list[Key]:
    """A secret key, or a private key and its public one."""
    private: Any
    match algorithm.family:
        case "AES" | "HMAC":
            return [Key(algorithm, "secret", os.urandom(secret_length(algorithm) // 8))]
        case "RSA":
            bits = given(algorithm.modulus_length, "modulusLength")
            _check_private_size(bits)
            exponent = int.from_bytes(given(algorithm.public_exponent, "publicExponent"))
            private = rsa.generate_private_key(exponent, bits)
        case "EC":
            private = ec.generate_private_key(algorithm.curve)
        case name:
            private = OCTET_KEYS[name][0].generate()
    return [Key(algorithm, "private", private), Key(algorithm, "public", private.public_key())]


def secret_length(algorithm: Algorithm) -> int:
    """In bits, of a key that is to be made or derived."""
    if algorithm.family == "AES":
        if (length := given(algorithm.length, "length")) not in (128, 192, 256):
            raise OperationError("An AES key has 128, 192 or 256 bits.")
        return length
    length = 8 * (algorithm.digest.block_size or 0) if algorithm.length is None else algorithm.length
    if length % 8 or not 0 < length <= 8 * MAX_KEY_BYTES:
        raise OperationError(f"An HMAC key's length is a multiple of 8, from 8 to {8 * MAX_KEY_BYTES:,}.")
    return length


def from_raw(data: bytes, algorithm: Algorithm) -> Key:
    match algorithm.family:
        case "RSA":
            raise NotSupportedError("An RSA key has no raw format.")
        case "EC":
            return Key(
                algorithm, "public", ec.EllipticCurvePublicKey.from_encoded_point(algorithm.curve, data)
            )
        case "Ed25519" | "X25519":
            return Key(algorithm, "public", OCTET_KEYS[algorithm.name][1].from_public_bytes(data))
        case "AES" if len(data) not in (16, 24, 32):
            raise DataError(f"An AES key has 16, 24 or 32 bytes, not {len(data)}.")
        case "HMAC" if not data or algorithm.length not in (None, 8 * len(data)):
            raise DataError("The HMAC key is empty, or not of the given length.")
    return Key(algorithm, "secret", data)


def checked_rsa(numbers: rsa.RSAPrivateNumbers) -> rsa.RSAPrivateKey:
    _check_private_size(numbers.public_numbers.n.bit_length())
    return numbers.private_key()


def _check_private_size(bits: int) -> None:
    if bits > MAX_PRIVATE_RSA_BITS:
        raise LimitError(f"A private RSA key can have at most {MAX_PRIVATE_RSA_BITS} bits.")


def coordinate_bytes(key: Key) -> int:
    return (key.algorithm.curve.key_size + 7) // 8


def unsigned(number: int) -> bytes:
    return number.to_bytes((number.bit_length() + 7) // 8)
