"""Importing and exporting keys."""

import json
from typing import Literal

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
    load_der_private_key,
    load_der_public_key,
)

from toolhost.bindings.subtle.algorithm import (
    Algorithm,
    DataError,
    InvalidAccessError,
    NotSupportedError,
)
from toolhost.bindings.subtle.jwk import key_from_jwk
from toolhost.bindings.subtle.keys import Key, checked_rsa, from_raw

Format = Literal["raw", "jwk", "pkcs8", "spki"]

_OIDS = {
    "RSA": bytes.fromhex("06092a864886f70d010101"),
    "EC": bytes.fromhex("06072a8648ce3d0201"),
    "Ed25519": bytes.fromhex("06032b6570"),
    "X25519": bytes.fromhex("06032b656e"),
}


def imported(form: Format, data: bytes, algorithm: Algorithm, usages: list[str], extractable: bool) -> Key:
    try:
        if form == "jwk":
            key = key_from_jwk(json.loads(data), algorithm, usages, extractable)
        else:
            key = from_raw(data, algorithm) if form == "raw" else _from_der(form, data, algorithm)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, UnsupportedAlgorithm):
        raise DataError(f"The data is not a valid {algorithm.name} key in the format {form}.") from None
    if algorithm.family == "EC" and key.value.curve.name != algorithm.curve.name:
        raise DataError(f"The key is not on the curve {algorithm.named_curve}.")
    return key


def _from_der(form: Format, data: bytes, algorithm: Algorithm) -> Key:
    if algorithm.family not in _OIDS:
        raise NotSupportedError(f"An {algorithm.name} key has no format {form}.")
    # Before it is loaded, as loading some other kinds of key runs checks that take minutes.
    if _OIDS[algorithm.family] not in data[:20]:
        hint = ' For a "BEGIN RSA PRIVATE KEY" or "BEGIN EC PRIVATE KEY", run `openssl pkey` on it first.'
        raise DataError(
            f"The data is not an {algorithm.name} key in the format {form}.{hint * (form == 'pkcs8')}"
        )
    if form == "spki":
        return Key(algorithm, "public", load_der_public_key(data))
    key = load_der_private_key(data, None, unsafe_skip_rsa_key_validation=True)
    return Key(
        algorithm,
        "private",
        checked_rsa(key.private_numbers()) if isinstance(key, rsa.RSAPrivateKey) else key,
    )


def exported(form: Format, key: Key) -> bytes:
    """In any format but JWK."""
    match form, key.type, key.algorithm.family:
        case "raw", "secret", _:
            encoded = key.value
        case (_, "secret", _) | ("raw", _, "RSA"):
            raise NotSupportedError(f"An {key.algorithm.name} key has no format {form}.")
        case "raw", "public", "EC":
            encoded = key.value.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        case "raw", "public", _:
            encoded = key.value.public_bytes_raw()
        case "spki", "public", _:
            encoded = key.value.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        case "pkcs8", "private", _:
            encoded = key.value.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
        case _:
            raise InvalidAccessError(f"A {key.type} key has no format {form}.")
    return bytes(encoded)
