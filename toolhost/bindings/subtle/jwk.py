"""Keys as JSON Web Keys."""

import base64
from typing import Any

from cryptography.hazmat.primitives.asymmetric import ec, rsa

from toolhost.bindings.subtle.algorithm import (
    Algorithm,
    DataError,
    NotSupportedError,
)
from toolhost.bindings.subtle.keys import OCTET_KEYS, Key, checked_rsa, coordinate_bytes, from_raw, unsigned

Jwk = dict[str, Any]

PRIVATE_JWK_FIELDS = ("k", "d", "p", "q", "dp", "dq", "qi")
_JWK_TYPES = {"RSA": "RSA", "EC": "EC", "Ed25519": "OKP", "X25519": "OKP", "AES": "oct", "HMAC": "oct"}


def key_from_jwk(jwk: Jwk, algorithm: Algorithm, usages: list[str], extractable: bool) -> Key:
    _check_jwk(jwk, algorithm, usages, extractable)
    key = _from_jwk(jwk, algorithm)
    if jwk.get("alg") and (expected := _jwk_algorithms(key)) and jwk["alg"] not in expected:
        raise DataError(f"The JWK's `alg` must be {expected[0]} for this algorithm.")
    return key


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
            return from_raw(raw("k"), algorithm)
        case "RSA":
            product = rsa.RSAPublicNumbers(*numbers("e", "n"))
            if is_private:
                p, q, d, dp, dq, qi = numbers("p", "q", "d", "dp", "dq", "qi")
                value = checked_rsa(rsa.RSAPrivateNumbers(p, q, d, dp, dq, qi, product))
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
            private, public = OCTET_KEYS[algorithm.name]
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
    if key.algorithm.family in OCTET_KEYS:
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
    return {name: unsigned(number) for name, number in numbers.items()}
