"""Keys that come from secrets: nothing of them is recorded, and a replay does without them."""

import base64
import hashlib
import hmac
import json
import textwrap

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.bindings.test_secrets import DECLARED, VALUE, everything_in, with_secret
from tests.support.replays import replay_body
from toolhost.vault.forms import forms_of
from toolhost.vault.masking import MASK

__all__ = ["with_secret"]

KEY = ec.derive_private_key(int("1234567890" * 7), ec.SECP256R1())
PEM = KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
FROM_PEM = """const { subtle } = crypto, p256 = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
    const der = Buffer.from(pem.match(/^-----BEGIN PRIVATE KEY-----([^-]+)/)[1], "base64");
    const signer = await subtle.importKey("pkcs8", der, p256, true, ["sign"]);"""


def url_safe(raw):
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def assert_hidden(run, *values):
    everything = everything_in(run)
    for raw in values:
        assert not [
            form
            for form in (url_safe(raw), base64.b64encode(raw).decode()[:40], raw.hex())
            if form in everything
        ]


def assert_replays(host, run, body):
    replayed = replay_body(host, run, f"const key = secrets.get('key'), url = params.url; {body}", **DECLARED)
    assert (run.error, replayed.differences, replayed.missing, replayed.by_order) == (None, [], [], [])


@pytest.mark.parametrize(
    ("secret", "pem"),
    [
        (PEM, "key"),
        (PEM.replace("\n", "\\n"), r"key.replaceAll('\\n', '\n')"),
        (json.dumps({"private_key": PEM}), "JSON.parse(key).private_key"),
    ],
)
def test_a_token_signed_with_a_pem_cannot_be_rebuilt_from_the_record(
    host, with_secret, web_server, secret, pem
):
    body = f"""const pem = {pem}; {FROM_PEM}
        const signature = Buffer.from(await subtle.sign(p256, signer, Buffer.from("head.body")));
        const token = `head.body.${{signature.toString("base64url")}}`;
        http.get(url, {{ headers: {{ Authorization: `Bearer ${{token}}` }} }});
        const pkcs8 = Buffer.from(await subtle.exportKey("pkcs8", signer));
        return [(await subtle.exportKey("jwk", signer)).d, pkcs8.toString("base64")]"""
    run = with_secret(body, web_server.url, value=secret)
    assert run.output == [MASK, MASK]
    signature = base64.urlsafe_b64decode(web_server.requests[0].headers["Authorization"].split(".")[2] + "==")
    der = KEY.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
    assert_hidden(run, signature, der, KEY.private_numbers().private_value.to_bytes(32))
    assert_replays(host, run, body)


def test_a_jwk_keeps_its_kind_in_a_replay(host, with_secret):
    secret = json.dumps(
        {"kty": "oct", "alg": "A256GCM", "key_ops": ["encrypt"], "k": url_safe(bytes(range(32)))}
    )
    body = """const jwk = JSON.parse(key), aes = { name: `AES-${jwk.alg.slice(4)}`, iv: new Uint8Array(12) };
        const sealer = await crypto.subtle.importKey("jwk", jwk, aes, false, jwk.key_ops);
        return Buffer.from(await crypto.subtle.encrypt(aes, sealer, Buffer.from("hello"))).toString("hex")"""
    run = with_secret(body, value=secret)
    assert_hidden(run, bytes(range(32)))
    assert_replays(host, run, body)


def test_a_key_that_is_signed_from_a_secret_is_hidden_and_the_last_signature_is_not(host, with_secret):
    body = """let step = Buffer.from(`AWS4${key}`);
        for (const text of ["date", "region", "request"]) {
          const signer = await crypto.subtle.importKey("raw", step, { name: "HMAC", hash: "SHA-256" },
            false, ["sign"]);
          step = await crypto.subtle.sign("HMAC", signer, Buffer.from(text));
          if (step.byteLength !== 32) throw new Error("Not a key");
        }
        return Buffer.from(step).toString("hex")"""
    steps = [f"AWS4{VALUE}".encode()]
    for text in (b"date", b"region", b"request"):
        steps.append(hmac.digest(steps[-1], text, hashlib.sha256))
    run = with_secret(body)
    assert run.output == steps[-1].hex()
    assert_hidden(run, *steps[:-1])
    assert_replays(host, run, body)


def test_a_key_that_the_tool_makes_may_be_returned(with_secret):
    body = """const made = await crypto.subtle.generateKey({ name: "AES-GCM", length: 256 }, true,
        ["encrypt"]);
        return (await crypto.subtle.exportKey("jwk", made)).k"""
    assert len(with_secret(body).output) == 43


@pytest.mark.parametrize(
    "part", ["'f', key", "key, 1", "'f', new Blob([key, Uint8Array.of(255)])", "'f', new Blob([]), key"]
)
def test_a_secret_in_a_form_is_masked_and_goes_only_to_its_hosts(with_secret, web_server, part):
    secret = 'first"half\nsecond-half-9f8e7d'
    body = f"""const form = new FormData(); form.append({part});
        await fetch(url, {{ method: 'POST', body: form }})"""
    refused = with_secret(body, web_server.url, hosts=["example.com"], value=secret)
    assert (refused.error.kind, web_server.requests) == ("secret", [])
    sent = with_secret(body, web_server.url, hosts=["127.0.0.1"], value=secret)
    assert b"second-half" in web_server.requests[0].body
    assert not forms_of("second-half-9f8e7d").occur_in(everything_in(sent))


HMAC = "{ name: 'HMAC', hash: 'SHA-256' }"
WRITTEN_KEYS = {
    "text": lambda raw: f"'raw', Buffer.from('{raw.hex()[:20]}!'), {HMAC}",
    "hex": lambda raw: f"'raw', Buffer.from('{raw.hex()}', 'hex'), {HMAC}",
    "jwk": lambda raw: f"'jwk', {{ kty: 'oct', k: '{url_safe(raw)}' }}, {HMAC}",
    "pem": lambda raw: f"'pkcs8', Buffer.from({json.dumps(pem_lines(raw))}, 'base64'), 'Ed25519'",
}


def pem_lines(seed):
    key = ed25519.Ed25519PrivateKey.from_private_bytes(seed)
    der = key.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
    return "\n".join(textwrap.wrap(base64.b64encode(der).decode(), 20))


def signing_with(key):
    return f"""const signer = await crypto.subtle.importKey({key}, false, ["sign"]);
        const signature = await crypto.subtle.sign(signer.algorithm, signer, Buffer.from("hello"));
        return Buffer.from(signature).toString("hex")"""


def differs(host, run, body):
    return bool(replay_body(host, run, f"const key = secrets.get('key'); {body}", **DECLARED).differences)


@pytest.mark.parametrize("written", WRITTEN_KEYS.values(), ids=WRITTEN_KEYS)
def test_a_replay_notices_another_key_in_the_script_although_the_run_has_secrets(host, with_secret, written):
    old, new = (signing_with(written(hashlib.sha256(seed).digest())) for seed in (b"old", b"new"))
    run = with_secret(old)
    assert_replays(host, run, old)
    assert differs(host, run, new)


@pytest.mark.parametrize("material", ["Buffer.from(key)", "Buffer.from([...key].reverse().join(''))"])
def test_a_key_from_a_secret_leaves_no_digest_and_is_not_one_in_the_script(host, with_secret, material):
    body = signing_with(f"'raw', {material}, {HMAC}")
    run, other = with_secret(body), with_secret(body, value=VALUE.swapcase())
    keys = [call.result for one in (run, other) for call in one.recording.calls if "importKey" in call.name]
    assert keys[0] == keys[1]
    assert_replays(host, run, body)
    assert differs(host, run, signing_with(WRITTEN_KEYS["hex"](bytes(range(32)))))
