import base64
import hashlib
import hmac
import uuid

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from tests.support.scripts import output_of, run_body
from toolhost.vault.masking import MASK


@pytest.fixture(scope="module")
def key():
    return rsa.generate_private_key(65537, 2048)


def pem_of(key, form=PrivateFormat.PKCS8):
    return key.private_bytes(Encoding.PEM, form, NoEncryption()).decode()


@pytest.mark.parametrize(
    ("name", "args", "digest"),
    [
        ("sha256", "'é'", hashlib.sha256("é".encode()).digest()),
        ("sha1", "new Uint8Array([0, 255])", hashlib.sha1(b"\0\xff").digest()),
        ("hmacSha256", "new Uint8Array([255]), 'é'", hmac.digest(b"\xff", "é".encode(), "sha256")),
        ("hmacSha1", "'key', '\\ud800'", hmac.digest(b"key", "\ufffd".encode(), "sha1")),
    ],
    ids=range(4),
)
def test_digests_come_as_hex_base64_and_bytes(host, name, args, digest):
    body = f"return [crypto.{name}({args}), crypto.{name}Base64({args}), [...crypto.{name}Bytes({args})]]"
    assert output_of(host, body) == [digest.hex(), base64.b64encode(digest).decode(), list(digest)]


def test_md5_comes_as_hex_and_base64(host):
    expected = ["d41d8cd98f00b204e9800998ecf8427e", "1B2M2Y8AsgTpgAmY7PhCfg=="]
    assert output_of(host, "return [crypto.md5(''), crypto.md5Base64('')]") == expected


def test_a_number_is_taken_as_text_and_an_object_is_refused(host):
    assert output_of(host, "return crypto.md5(17) === crypto.md5('17')")
    assert output_of(host, "return crypto.md5(1798786432.125) === crypto.md5('1798786432.125')")
    assert "should be a string or a Uint8Array" in run_body(host, "crypto.md5({})").error.message


def test_base64_goes_both_ways_in_both_alphabets(host):
    body = """
        const bytes = new Uint8Array([251, 255]);
        return [crypto.base64Encode(bytes), crypto.base64UrlEncode(bytes), crypto.base64Decode("w6\\nk"),
                [...crypto.base64UrlDecode("-_8")], [...crypto.base64UrlDecode("-_8=")]];
    """
    assert output_of(host, body) == ["+/8=", "-_8", "é", [251, 255], [251, 255]]


@pytest.mark.parametrize(
    ("name", "digest", "form"),
    [
        ("Sha256", hashes.SHA256(), PrivateFormat.PKCS8),
        ("Sha1", hashes.SHA1(), PrivateFormat.TraditionalOpenSSL),
    ],
)
def test_rsa_signs_with_either_form_of_key(host, key, name, digest, form):
    signature = output_of(
        host, f"return [...crypto.signRsa{name}(params.pem, 'data')]", {"pem": pem_of(key, form)}
    )
    assert bytes(signature) == key.sign(b"data", padding.PKCS1v15(), digest)


def test_what_is_no_rsa_private_key_is_refused(host, key):
    def error_for(pem):
        return run_body(host, "crypto.signRsaSha256(params.pem, '')", {"pem": pem}).error.message

    public = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
    assert "Invalid RSA private key: " in error_for("not a key")
    assert "Expected an RSA private key for signing" in error_for(public)
    assert "Expected an RSA private key for signing" in error_for(
        pem_of(ec.generate_private_key(ec.SECP256R1()))
    )


def test_a_replay_can_sign_with_the_masked_key(host):
    assert output_of(host, f"return crypto.signRsaSha256('{MASK}', 'data').length") == 256


def test_random_values_differ_and_are_recorded(host):
    run = run_body(host, "return [crypto.randomUUID(), crypto.randomUUID(), crypto.randomBytes(1024).length]")
    first, second, length = run.output
    assert (uuid.UUID(first).version, length, first != second) == (4, 1024, True)
    assert run.recording.calls[0].result == first


@pytest.mark.parametrize("length", ["0", "1025", "-1", "", "NaN"])
def test_the_length_of_random_bytes_is_bounded(host, length):
    message = run_body(host, f"crypto.randomBytes({length})").error.message
    assert "randomBytes length must be between 1 and 1024" in message


def test_the_size_of_an_input_is_bounded(host):
    message = run_body(host, "crypto.sha256(new Uint8Array(10_000_001))").error.message
    assert "Crypto input exceeds maximum size of 10000000 bytes" in message
