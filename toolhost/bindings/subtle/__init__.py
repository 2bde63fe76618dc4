"""The host's half of `crypto.subtle`. The rest is in sandbox_js/globals/subtle.ts.

Whatever uses a key is recorded: a replay has no secrets, and keys and signatures may be random.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

from toolhost.bindings.crypto import bytes_of
from toolhost.bindings.function import Effect, HostFunction, ReplayedCall, host_function
from toolhost.bindings.scope import RunScope
from toolhost.bindings.subtle import formats, keys, operations, replay, written
from toolhost.bindings.subtle.algorithm import HASHES, Algorithm, Count, HashName, OperationError, given
from toolhost.bindings.subtle.jwk import PRIVATE_JWK_FIELDS, as_jwk
from toolhost.bindings.subtle.keyring import Keyring, bytes_of_text

_LONGEST_SECRET_KEY = 64


def _recorded(
    name: str, in_replay: Callable[[RunScope, ReplayedCall], object]
) -> Callable[[Callable[..., object]], HostFunction]:
    def offer(body: Callable[..., object]) -> HostFunction:
        @wraps(body)
        def translated(*args: Any) -> object:
            try:
                return body(*args)
            except ValueError as error:  # How `cryptography` refuses a parameter.
                raise OperationError(f"{name} failed: {error}") from None

        function = host_function(f"subtle.{name}", Effect.READ, computes=True)(translated)
        return replace(function, in_replay=in_replay)

    return offer


@host_function("subtle.digest", Effect.LOCAL)
def digest(scope: RunScope, name: HashName, data: bytes) -> bytes:
    return hashlib.new(HASHES[name].name, bytes_of(data)).digest()


@host_function("subtle._hold", Effect.LOCAL)
def hold(scope: RunScope, material: bytes | str) -> None:
    """Apart from `importKey`, whose arguments are recorded."""
    scope.state(Keyring).hold_from_script(scope, bytes_of(material))


@_recorded("importKey", replay.imported)
def import_key(
    scope: RunScope, form: formats.Format, algorithm: Algorithm, usages: list[str], extractable: bool
) -> object:
    ring = scope.state(Keyring)
    key = formats.imported(form, ring.held, algorithm, usages, extractable)
    made = ring.add(key, from_secret=ring.held_is_from_secret)
    # A key that may have been computed from a secret differs in every replay, which has only the mask.
    is_plain = not scope.masker.known_count or (key.type == "public" and not ring.held_is_from_secret)
    if is_plain and ring.held_is_from_script:
        made["fingerprint"] = replay.fingerprint_of(ring.held)
    elif ring.held_is_from_script:
        part = written.private_part(ring.held)
        made["written"] = (
            replay.fingerprint_of(part) if written.is_written_in(scope.tool.script, part) else None
        )
    return made


@_recorded("generateKey", replay.generated)
def generate_key(scope: RunScope, algorithm: Algorithm) -> object:
    return [scope.state(Keyring).add(key) for key in keys.generate(algorithm)]


@_recorded("exportKey", replay.only_unchanged)
def export_key(scope: RunScope, form: formats.Format, number: int, usages: list[str]) -> object:
    ring = scope.state(Keyring)
    key = ring[number]
    # A secret in another format is still that secret.
    must_mask = ring.is_from_secret(number) and key.type != "public"
    if form == "jwk":
        jwk = as_jwk(key, usages)
        for field in jwk.keys() & PRIVATE_JWK_FIELDS if must_mask else ():
            ring.mask(scope, bytes_of_text(jwk[field]))
        return jwk
    raw = formats.exported(form, key)
    if not must_mask:
        return raw
    ring.mask(scope, raw)
    return ring.result(scope, raw)


@_recorded("sign", replay.other_result)
def sign(scope: RunScope, algorithm: Algorithm, number: int, data: bytes) -> object:
    ring = scope.state(Keyring)
    return ring.result(scope, operations.sign(algorithm, ring[number], bytes_of(data)))


@_recorded("verify", replay.only_unchanged)
def verify(scope: RunScope, algorithm: Algorithm, number: int, signature: str, data: bytes) -> bool:
    return operations.verify(
        algorithm, scope.state(Keyring)[number], bytes_of_text(signature), bytes_of(data)
    )


@_recorded("encrypt", replay.other_bytes)
def encrypt(scope: RunScope, algorithm: Algorithm, number: int, data: bytes) -> bytes:
    return operations.encrypt(algorithm, scope.state(Keyring)[number], bytes_of(data))


@_recorded("decrypt", replay.only_unchanged)
def decrypt(scope: RunScope, algorithm: Algorithm, number: int, data: bytes) -> object:
    ring = scope.state(Keyring)
    plain = operations.decrypt(algorithm, ring[number], bytes_of(data))
    return ring.result(scope, plain) if len(plain) <= _LONGEST_SECRET_KEY else plain


@_recorded("deriveBits", replay.other_result)
def derive_bits(scope: RunScope, algorithm: Algorithm, number: int, bits: Count | None = None) -> object:
    return scope.state(Keyring).result(scope, _derived(scope, algorithm, number, bits))


@_recorded("deriveKey", replay.derived)
def derive_key(scope: RunScope, algorithm: Algorithm, number: int, wanted: Algorithm) -> None:
    ring = scope.state(Keyring)
    bits = keys.secret_length(wanted) if wanted.family in ("AES", "HMAC") else None
    ring.hold(_derived(scope, algorithm, number, bits), from_secret=ring.is_from_secret(number))


@_recorded("wrapKey", replay.other_bytes)
def wrap_key(
    scope: RunScope, form: formats.Format, number: int, usages: list[str], algorithm: Algorithm, wrapper: int
) -> bytes:
    ring = scope.state(Keyring)
    if form == "jwk":
        raw = json.dumps(as_jwk(ring[number], usages), separators=(",", ":")).encode()
        # AES-KW takes only whole blocks.
        raw += b" " * (-len(raw) % 8)
    else:
        raw = formats.exported(form, ring[number])
    return operations.encrypt(algorithm, ring[wrapper], raw)


@_recorded("unwrapKey", replay.only_unchanged)
def unwrap_key(scope: RunScope, algorithm: Algorithm, number: int, data: bytes) -> None:
    ring = scope.state(Keyring)
    ring.hold(
        operations.decrypt(algorithm, ring[number], bytes_of(data)), from_secret=ring.is_from_secret(number)
    )


def _derived(scope: RunScope, algorithm: Algorithm, number: int, bits: int | None) -> bytes:
    ring = scope.state(Keyring)
    if algorithm.name in ("ECDH", "X25519"):
        return operations.agree(ring[number], ring[given(algorithm.public, "public")], bits)
    return operations.derive(algorithm, ring[number], bits, scope.limits.cpu_ms)
