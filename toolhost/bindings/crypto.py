"""`crypto`: hashes, signatures, base64 and random values."""

import base64
import hashlib
import hmac
import os
import uuid
from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field, PlainValidator

from toolhost.base64_text import lenient_base64
from toolhost.bindings.function import Effect, HostFunction, host_function
from toolhost.bindings.scope import RunScope
from toolhost.bindings.utf8 import utf8
from toolhost.errors import InvalidError, LimitError
from toolhost.vault.masking import MASK

MAX_INPUT_BYTES = 10_000_000
MAX_RANDOM_BYTES = 1024
MAX_RANDOM_POOL = 65_536


def _text_or_bytes(value: object) -> str | bytes:
    if isinstance(value, str | bytes):
        return value
    if type(value) in (int, float):  # Such as a timestamp to sign.
        return str(value)
    raise ValueError("Input should be a string or a Uint8Array")


Data = Annotated[str | bytes, PlainValidator(_text_or_bytes)]
Output = Callable[[bytes], object]


def bytes_of(data: Data) -> bytes:
    raw = utf8(data) if isinstance(data, str) else data
    if len(raw) > MAX_INPUT_BYTES:
        raise LimitError(f"Crypto input exceeds maximum size of {MAX_INPUT_BYTES} bytes")
    return raw


def _base64(raw: bytes) -> str:
    return base64.b64encode(raw).decode()


def _hash(name: str, algorithm: str, output: Output) -> HostFunction:
    @host_function(f"crypto.{name}", Effect.LOCAL)
    def digest(scope: RunScope, data: Data) -> object:
        return output(hashlib.new(algorithm, bytes_of(data)).digest())

    return digest


def _hmac(name: str, algorithm: str, output: Output) -> HostFunction:
    @host_function(f"crypto.{name}", Effect.LOCAL)
    def digest(scope: RunScope, key: Data, data: Data) -> object:
        return output(hmac.digest(bytes_of(key), bytes_of(data), algorithm))

    return digest


sha256 = _hash("sha256", "sha256", bytes.hex)
sha256_base64 = _hash("sha256Base64", "sha256", _base64)
sha256_bytes = _hash("sha256Bytes", "sha256", bytes)
sha1 = _hash("sha1", "sha1", bytes.hex)
sha1_base64 = _hash("sha1Base64", "sha1", _base64)
sha1_bytes = _hash("sha1Bytes", "sha1", bytes)
md5 = _hash("md5", "md5", bytes.hex)
md5_base64 = _hash("md5Base64", "md5", _base64)
hmac_sha256 = _hmac("hmacSha256", "sha256", bytes.hex)
hmac_sha256_base64 = _hmac("hmacSha256Base64", "sha256", _base64)
hmac_sha256_bytes = _hmac("hmacSha256Bytes", "sha256", bytes)
hmac_sha1 = _hmac("hmacSha1", "sha1", bytes.hex)
hmac_sha1_base64 = _hmac("hmacSha1Base64", "sha1", _base64)
hmac_sha1_bytes = _hmac("hmacSha1Bytes", "sha1", bytes)


@host_function("crypto.base64Encode", Effect.LOCAL)
def base64_encode(scope: RunScope, data: Data) -> str:
    return _base64(bytes_of(data))


@host_function("crypto.base64UrlEncode", Effect.LOCAL)
def base64_url_encode(scope: RunScope, data: Data) -> str:
    return base64.urlsafe_b64encode(bytes_of(data)).decode().rstrip("=")


@host_function("crypto.base64Decode", Effect.LOCAL)
def base64_decode(scope: RunScope, data: Data) -> str:
    return _decoded(data).decode(errors="replace")


@host_function("crypto.base64UrlDecode", Effect.LOCAL)
def base64_url_decode(scope: RunScope, data: Data) -> bytes:
    return _decoded(data)


def _decoded(data: Data) -> bytes:
    return lenient_base64(bytes_of(data).decode("latin-1"))


@host_function("crypto.signRsaSha256", Effect.LOCAL)
def sign_rsa_sha256(scope: RunScope, pem: Data, data: Data) -> bytes:
    return _signature(scope, pem, data, "sha256")


@host_function("crypto.signRsaSha1", Effect.LOCAL)
def sign_rsa_sha1(scope: RunScope, pem: Data, data: Data) -> bytes:
    return _signature(scope, pem, data, "sha1")


def _signature(scope: RunScope, pem: Data, data: Data, algorithm: Literal["sha256", "sha1"]) -> bytes:
    if isinstance(pem, str) and MASK in pem.split():
        # A replay has no key, and sends the signature nowhere.
        return bytes(256)

    from toolhost.vault.rsa_signer import RsaSigner

    return scope.state(RsaSigner).sign(bytes_of(pem), bytes_of(data), algorithm)


# Random values are recorded, so that a replay gets the same ones.


@host_function("crypto.randomBytes", Effect.READ)
def random_bytes(scope: RunScope, length: float = 0) -> bytes:
    if not 1 <= length <= MAX_RANDOM_BYTES:
        raise InvalidError(f"randomBytes length must be between 1 and {MAX_RANDOM_BYTES}")
    return os.urandom(int(length))


@host_function("crypto._random", Effect.READ)
def random_pool(scope: RunScope, length: Annotated[int, Field(ge=1, le=MAX_RANDOM_POOL)]) -> bytes:
    """What `getRandomValues` hands out."""
    return os.urandom(length)


@host_function("crypto.randomUUID", Effect.READ)
def random_uuid(scope: RunScope) -> str:
    return str(uuid.uuid4())
