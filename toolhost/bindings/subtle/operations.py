"""Signing, encrypting and deriving. The script's side has checked that the key suits the operation."""

import hmac

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives import keywrap
from cryptography.hazmat.primitives.asymmetric import ec, padding, utils
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.kdf.pbkdf2 import PBKDF2HMAC
from cryptography.hazmat.primitives.padding import PKCS7

from toolhost.bindings.subtle.algorithm import Algorithm, InvalidAccessError, OperationError, given
from toolhost.bindings.subtle.keys import MAX_KEY_BYTES, Key, coordinate_bytes
from toolhost.errors import LimitError

# PBKDF2 cannot be interrupted, so what could not fit the run's CPU limit is refused beforehand.
PBKDF2_ROUNDS_PER_MS = 1000
_TAG_LENGTHS = (32, 64, 96, 104, 112, 120, 128)
_BLOCK = 16


def sign(algorithm: Algorithm, key: Key, data: bytes) -> bytes:
    if algorithm.name == "HMAC":
        return hmac.digest(key.value, data, key.algorithm.digest.name)
    signature: bytes = key.value.sign(data, *_scheme(algorithm, key))
    if algorithm.name == "ECDSA":
        return b"".join(
            half.to_bytes(coordinate_bytes(key)) for half in utils.decode_dss_signature(signature)
        )
    return signature


def verify(algorithm: Algorithm, key: Key, signature: bytes, data: bytes) -> bool:
    if algorithm.name == "HMAC":
        return hmac.compare_digest(signature, sign(algorithm, key, data))
    if algorithm.name == "ECDSA":
        half = coordinate_bytes(key)
        if len(signature) != 2 * half:
            return False
        signature = utils.encode_dss_signature(
            int.from_bytes(signature[:half]), int.from_bytes(signature[half:])
        )
    try:
        key.value.verify(signature, data, *_scheme(algorithm, key))
    except InvalidSignature:
        return False
    return True


def _scheme(algorithm: Algorithm, key: Key) -> tuple[object, ...]:
    """What `cryptography` takes after the data."""
    match algorithm.name:
        case "ECDSA":
            return (ec.ECDSA(algorithm.digest),)
        case "RSA-PSS":
            digest, salt_length = key.algorithm.digest, given(algorithm.salt_length, "saltLength")
            if salt_length > key.value.key_size // 8:
                raise OperationError("The salt is longer than the key.")
            return padding.PSS(padding.MGF1(digest), salt_length), digest
        case "RSASSA-PKCS1-v1_5":
            return padding.PKCS1v15(), key.algorithm.digest
    return ()


def encrypt(algorithm: Algorithm, key: Key, data: bytes) -> bytes:
    match algorithm.name:
        case "RSA-OAEP":
            return bytes(key.value.encrypt(data, _oaep(algorithm, key)))
        case "AES-KW":
            return keywrap.aes_key_wrap(key.value, data)
        case "AES-CTR":
            return _with_counter(algorithm, key, data)
        case "AES-CBC":
            padder, chain = PKCS7(8 * _BLOCK).padder(), _cbc(algorithm, key).encryptor()
            return chain.update(padder.update(data) + padder.finalize()) + chain.finalize()
    sealer = _gcm(algorithm, key).encryptor()
    sealer.authenticate_additional_data(algorithm.additional_data or b"")
    return sealer.update(data) + sealer.finalize() + sealer.tag[: algorithm.tag_length // 8]


def decrypt(algorithm: Algorithm, key: Key, data: bytes) -> bytes:
    try:
        match algorithm.name:
            case "RSA-OAEP":
                return bytes(key.value.decrypt(data, _oaep(algorithm, key)))
            case "AES-KW":
                return keywrap.aes_key_unwrap(key.value, data)
            case "AES-CTR":
                return _with_counter(algorithm, key, data)
            case "AES-CBC":
                unpadder, chain = PKCS7(8 * _BLOCK).unpadder(), _cbc(algorithm, key).decryptor()
                return unpadder.update(chain.update(data) + chain.finalize()) + unpadder.finalize()
        opener, tag_bytes = _gcm(algorithm, key).decryptor(), algorithm.tag_length // 8
        opener.authenticate_additional_data(algorithm.additional_data or b"")
        return opener.update(data[:-tag_bytes]) + opener.finalize_with_tag(data[-tag_bytes:])
    except (ValueError, InvalidTag, keywrap.InvalidUnwrap):
        raise OperationError(
            "Decryption failed: the key, the parameters or the data are not the right ones."
        ) from None


def _oaep(algorithm: Algorithm, key: Key) -> padding.OAEP:
    digest = key.algorithm.digest
    return padding.OAEP(padding.MGF1(digest), digest, algorithm.label or None)


def _cbc(algorithm: Algorithm, key: Key) -> Cipher[modes.CBC]:
    return Cipher(algorithms.AES(key.value), modes.CBC(given(algorithm.iv, "iv")))


def _gcm(algorithm: Algorithm, key: Key) -> Cipher[modes.GCM]:
    if algorithm.tag_length not in _TAG_LENGTHS:
        raise OperationError(f"AES-GCM's `tagLength` is one of {', '.join(map(str, _TAG_LENGTHS))}.")
    mode = modes.GCM(given(algorithm.iv, "iv"), min_tag_length=algorithm.tag_length // 8)
    return Cipher(algorithms.AES(key.value), mode)


def _with_counter(algorithm: Algorithm, key: Key, data: bytes) -> bytes:
    """Only the block's last `length` bits count up, and wrap around. OpenSSL would carry into the others."""
    block, bits = given(algorithm.counter, "counter"), given(algorithm.length, "length")
    if len(block) != _BLOCK or not 1 <= bits <= 8 * _BLOCK or len(data) > _BLOCK << bits:
        raise OperationError(
            "AES-CTR needs a `counter` of 16 bytes, and a `length` of up to 128 that fits the data."
        )
    start = int.from_bytes(block)
    count = start % (1 << bits)
    wrap = min(len(data), _BLOCK * ((1 << bits) - count))
    return b"".join(
        Cipher(algorithms.AES(key.value), modes.CTR(first.to_bytes(_BLOCK))).encryptor().update(part)
        for first, part in ((start, data[:wrap]), (start - count, data[wrap:]))
    )


def agree(key: Key, other: Key, bits: int | None) -> bytes:
    """ECDH and X25519."""
    if other.type != "public" or other.algorithm.name != key.algorithm.name:
        raise InvalidAccessError(f"`public` must be a public {key.algorithm.name} key.")
    if other.algorithm.named_curve != key.algorithm.named_curve:
        raise InvalidAccessError("The two keys are on different curves.")
    shared: bytes = key.value.exchange(*([ec.ECDH()] if key.algorithm.name == "ECDH" else []), other.value)
    if bits is None:
        return shared
    if (spare := 8 * len(shared) - bits) < 0:
        raise OperationError(f"These keys give at most {8 * len(shared)} bits.")
    return (int.from_bytes(shared) >> spare << spare).to_bytes(len(shared))[: (bits + 7) // 8]


def derive(algorithm: Algorithm, key: Key, bits: int | None, cpu_ms: int) -> bytes:
    """HKDF and PBKDF2."""
    if bits is None or bits % 8 or bits > 8 * MAX_KEY_BYTES:
        raise OperationError(f"The length must be a multiple of 8, and at most {8 * MAX_KEY_BYTES:,}.")
    digest, salt, length = algorithm.digest, given(algorithm.salt, "salt"), bits // 8
    if length == 0:
        return b""
    if algorithm.name == "HKDF":
        return HKDF(digest, length, salt, given(algorithm.info, "info")).derive(key.value)
    if not (iterations := given(algorithm.iterations, "iterations")):
        raise OperationError("PBKDF2 needs at least one iteration.")
    rounds, most = iterations * -(-length // digest.digest_size), cpu_ms * PBKDF2_ROUNDS_PER_MS
    if rounds > most:
        raise LimitError(
            f"PBKDF2 would take {rounds:,} rounds, and the CPU limit of {cpu_ms:,} ms allows {most:,}."
        )
    return PBKDF2HMAC(digest, length, salt, iterations).derive(key.value)
