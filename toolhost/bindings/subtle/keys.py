"""Making, importing and exporting keys."""

import base64
import json
import os
from dataclasses import dataclass
from typing import Any, Literal

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa, x25519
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
    OperationError,
    given,
)
from toolhost.errors import LimitError

Format = Literal["raw", "jwk", "pkcs8", "spki"]
KeyType = Literal["secret", "private", "public"]
Jwk = dict[str, Any]

# Making or checking a private key cannot be interrupted, and its cost grows with the cube of the size.
MAX_PRIVATE_RSA_BITS = 4096
MAX_KEY_BYTES = 16_384
PRIVATE_JWK_FIELDS = ("k", "d", "p", "q", "dp", "dq", "qi")

_OCTET_KEYS: dict[str, tuple[Any, Any]] = {
    "Ed25519": (ed25519.Ed25519PrivateKey, ed25519.Ed25519PublicKey),
    "X25519": (x25519.X25519PrivateKey, x25519.X25519PublicKey),
}
_OIDS = {
    "RSA": bytes.fromhex("06092a864886f70d010101"),
    "EC": bytes.fromhex("06072a8648ce3d0201"),
    "Ed25519": bytes.fromhex("06032b6570"),
    "X25519": bytes.fromhex("06032b656e"),
}
_JWK_TYPES = {"RSA": "RSA", "EC": "EC", "Ed25519": "OKP", "X25519": "OKP", "AES": "oct", "HMAC": "oct"}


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
            exponent = _bytes_of(self.public.public_numbers().e)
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
            private = _OCTET_KEYS[name][0].generate()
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


def imported(form: Format, data: bytes, algorithm: Algorithm, usages: list[str], extractable: bool) -> Key:
    try:
        if form == "jwk":
            jwk = json.loads(data)
            _check_jwk(jwk, algorithm, usages, extractable)
            key = _from_jwk(jwk, algorithm)
            if jwk.get("alg") and (expected := _jwk_algorithms(key)) and jwk["alg"] not in expected:
                raise DataError(f"The JWK's `alg` must be {expected[0]} for this algorithm.")
        else:
            key = _from_raw(data, algorithm) if form == "raw" else _from_der(form, data, algorithm)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, UnsupportedAlgorithm):
        raise DataError(f"The data is not a valid {algorithm.name} key in the format {form}.") from None
    if algorithm.family == "EC" and key.value.curve.name != algorithm.curve.name:
        raise DataError(f"The key is not on the curve {algorithm.named_curve}.")
    return key


def _from_raw(data: bytes, algorithm: Algorithm) -> Key:
    match algorithm.family:
        case "RSA":
            raise NotSupportedError("An RSA key has no raw format.")
        case "EC":
            return Key(
                algorithm, "public", ec.EllipticCurvePublicKey.from_encoded_point(algorithm.curve, data)
            )
        case "Ed25519" | "X25519":
            return Key(algorithm, "public", _OCTET_KEYS[algorithm.name][1].from_public_bytes(data))
        case "AES" if len(data) not in (16, 24, 32):
            raise DataError(f"An AES key has 16, 24 or 32 bytes, not {len(data)}.")
        case "HMAC" if not data or algorithm.length not in (None, 8 * len(data)):
            raise DataError("The HMAC key is empty, or not of the given length.")
    return Key(algorithm, "secret", data)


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
        algorithm, "private", _checked(key.private_numbers()) if isinstance(key, rsa.RSAPrivateKey) else key
    )


def _checked(numbers: rsa.RSAPrivateNumbers) -> rsa.RSAPrivateKey:
    _check_private_size(numbers.public_numbers.n.bit_length())
    return numbers.private_key()


def _check_private_size(bits: int) -> None:
    if bits > MAX_PRIVATE_RSA_BITS:
        raise LimitError(f"A private RSA key can have at most {MAX_PRIVATE_RSA_BITS} bits.")


def _check_jwk(jwk: Jwk, algorithm: Algorithm, usages: list[str], extractable: bool) -> None:
    if algorithm.family not in _JWK_TYPES:
        raise NotSupportedError(f"An {algorithm.name} key can only be raw.")
    if jwk.get("kty") != _JWK_TYPES[algorithm.family]:
        raise DataError(f"The JWK's `kty` must be {_JWK_TYPES[algorithm.family]} for {algorithm.name}.")
    if jwk["kty"] in ("EC", "OKP") and jwk.get("crv") != (curve := algorithm.named_curve or algorithm.name):
        raise DataError(f"The JWK's `crv` must be {curve}.")
    use = "sig" if {"sign", "verify"} & set(usages) else "enc"
    if (usages and jwk.get("use", use) != use) or not set(usages) <= set(jwk.get("key_ops", usages)):
        raise DataError("The JWK's `use` or `key_ops` does not allow these usages.")
    if extractable and jwk.get("ext") is False:
        raise DataError("The JWK says that it is not extractable.")


def _from_jwk(jwk: Jwk, algorithm: Algorithm) -> Key:
    def raw(field: str) -> bytes:
        text = jwk[field].rstrip("=")
        return base64.b64decode(text + "=" * (-len(text) % 4), altchars="-_", validate=True)

    def numbers(*fields: str) -> list[int]:
        return [int.from_bytes(raw(field)) for field in fields]

    is_private = "d" in jwk
    value: Any
    match jwk["kty"]:
        case "oct":
            return _from_raw(raw("k"), algorithm)
        case "RSA":
            product = rsa.RSAPublicNumbers(*numbers("e", "n"))
            if is_private:
                p, q, d, dp, dq, qi = numbers("p", "q", "d", "dp", "dq", "qi")
                value = _checked(rsa.RSAPrivateNumbers(p, q, d, dp, dq, qi, product))
            else:
                value = product.public_key()
        case "EC":
            x, y = numbers("x", "y")
            point = ec.EllipticCurvePublicNumbers(x, y, algorithm.curve)
            value = (
                ec.EllipticCurvePrivateNumbers(numbers("d")[0], point).private_key()
                if is_private
                else point.public_key()
            )
        case _:
            private, public = _OCTET_KEYS[algorithm.name]
            value = private.from_private_bytes(raw("d")) if is_private else public.from_public_bytes(raw("x"))
            if is_private and value.public_key().public_bytes_raw() != raw("x"):
                raise DataError("The JWK's `x` does not belong to its `d`.")
    return Key(algorithm, "private" if is_private else "public", value)


def _jwk_algorithms(key: Key) -> tuple[str, ...]:
    """The values that a JWK's `alg` may have, with the usual one first. Empty for any."""
    algorithm = key.algorithm
    bits = (algorithm.hash or "").removeprefix("SHA-")
    if algorithm.family == "AES":
        return (f"A{8 * len(key.value)}{algorithm.name.removeprefix('AES-')}",)
    return {
        "HMAC": (f"HS{bits}",),
        "RSASSA-PKCS1-v1_5": (f"RS{bits}",),
        "RSA-PSS": (f"PS{bits}",),
        "RSA-OAEP": (f"RSA-OAEP-{bits}".removesuffix("-1"),),
        "ECDSA": (f"ES{(algorithm.named_curve or '')[2:].replace('521', '512')}",),
        "Ed25519": ("Ed25519", "EdDSA"),
    }.get(algorithm.name, ())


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


def as_jwk(key: Key, usages: list[str]) -> Jwk:
    algorithm = key.algorithm
    jwk: Jwk = {"key_ops": usages, "ext": True, "kty": _JWK_TYPES[algorithm.family]}
    if jwk["kty"] in ("EC", "OKP"):
        jwk["crv"] = algorithm.named_curve or algorithm.name
    if algorithm.family != "EC" and (names := _jwk_algorithms(key)):
        jwk["alg"] = names[0]
    fields = _jwk_fields(key)
    return jwk | {name: base64.urlsafe_b64encode(raw).decode().rstrip("=") for name, raw in fields.items()}


def _jwk_fields(key: Key) -> dict[str, bytes]:
    is_private = key.type == "private"
    if key.type == "secret":
        return {"k": key.value}
    if key.algorithm.family in _OCTET_KEYS:
        return {"x": key.public.public_bytes_raw()} | (
            {"d": key.value.private_bytes_raw()} if is_private else {}
        )
    public, private = key.public.public_numbers(), key.value.private_numbers() if is_private else None
    if key.algorithm.family == "EC":
        numbers = {"x": public.x, "y": public.y} | ({"d": private.private_value} if private else {})
        return {name: number.to_bytes(coordinate_bytes(key)) for name, number in numbers.items()}
    numbers = {"n": public.n, "e": public.e}
    if private:
        numbers |= {"d": private.d, "p": private.p, "q": private.q}
        numbers |= {"dp": private.dmp1, "dq": private.dmq1, "qi": private.iqmp}
    return {name: _bytes_of(number) for name, number in numbers.items()}


def coordinate_bytes(key: Key) -> int:
    return (key.algorithm.curve.key_size + 7) // 8


def _bytes_of(number: int) -> bytes:
    return number.to_bytes((number.bit_length() + 7) // 8)
