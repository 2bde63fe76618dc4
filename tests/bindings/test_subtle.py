import json

import pytest

from tests.support.node import assert_bodies_agree_with_node, node_output
from tests.support.replays import replay_body
from tests.support.scripts import output_of, run_body

HELPERS = """const { subtle } = crypto, data = new TextEncoder().encode("Sixteen bytes, and then some more");
    const hex = (buffer) => Buffer.from(buffer).toString("hex"), bytes = (text) => Buffer.from(text, "hex");
    const iv = data.slice(0, 16), rsa = { modulusLength: 1024, publicExponent: Uint8Array.of(1, 0, 1) };
    const raw = (algorithm, ...usages) => subtle.importKey("raw", iv, algorithm, false, usages);"""
SIGN, ENCRYPT, DERIVE = ["sign", "verify"], ["decrypt", "encrypt"], ["deriveBits"]
ALGORITHMS = [
    ["{ name: 'HMAC', hash: 'SHA-384' }", SIGN],
    ["{ name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256', ...rsa }", SIGN],
    ["{ name: 'rsa-pss', hash: { name: 'sha-256' }, saltLength: 32, ...rsa }", SIGN],
    *([f"{{ name: 'ECDSA', namedCurve: 'P-{bits}', hash: 'SHA-512' }}", SIGN] for bits in (256, 384, 521)),
    ["{ name: 'Ed25519' }", SIGN],
    ["{ name: 'RSA-OAEP', hash: 'SHA-1', label: iv, ...rsa }", ENCRYPT],
    ["{ name: 'AES-GCM', length: 256, iv, additionalData: data, tagLength: 96 }", ENCRYPT],
    ["{ name: 'AES-CBC', length: 192, iv }", ENCRYPT],
    ["{ name: 'ECDH', namedCurve: 'P-256' }", DERIVE],
    ["{ name: 'X25519' }", DERIVE],
]
# One side makes keys and uses them. The other imports them in each format, and checks the work.
MAKE = """return Promise.all(params.map(async ([source, usages]) => {
    const algorithm = eval(`(${source})`), made = await subtle.generateKey(algorithm, true, usages);
    const { privateKey = made, publicKey = made } = made, keys = [];
    for (const key of new Set([privateKey, publicKey])) {
      const formats = { secret: ["raw"], private: ["pkcs8"], public: ["spki", "raw"] }[key.type];
      const { type, usages, algorithm: shown } = key, { alg, ...jwk } = await subtle.exportKey("jwk", key);
      const forms = { jwk: algorithm.name === "Ed25519" || !alg ? jwk : { alg, ...jwk } };
      for (const format of formats.slice(0, algorithm.modulusLength ? 1 : 2)) {
        forms[format] = hex(await subtle.exportKey(format, key));
      }
      keys.push({ type, usages, forms, shown });
    }
    const work = usages[0] === "sign" ? subtle.sign(algorithm, privateKey, data)
      : usages[0] === "decrypt" ? subtle.encrypt(algorithm, publicKey, data)
      : subtle.deriveBits({ ...algorithm, public: publicKey }, privateKey, 256);
    return { source, usage: usages[0], keys, work: hex(await work) };
}))"""
CHECK = """return Promise.all(params.map(async ({ source, usage, keys, work }) => {
    const algorithm = eval(`(${source})`), imported = [], described = [];
    for (const { usages, forms } of keys) {
      const again = {};
      let key;
      for (const [format, form] of Object.entries(forms)) {
        key = await subtle.importKey(format, format === "jwk" ? form : bytes(form), algorithm, true, usages);
        const exported = await subtle.exportKey(format, key);
        if (algorithm.name === "Ed25519") delete exported.alg;
        again[format] = format === "jwk" ? exported : hex(exported);
      }
      imported.push(key);
      described.push({ type: key.type, usages: key.usages, forms: again, shown: key.algorithm });
    }
    const [mine, theirs = mine] = imported;
    const holds = usage === "sign" ? await subtle.verify(algorithm, theirs, bytes(work), data)
        && !(await subtle.verify(algorithm, theirs, bytes(work), iv))
        && !(await subtle.verify(algorithm, theirs, iv, data))
      : usage === "decrypt" ? hex(await subtle.decrypt(algorithm, mine, bytes(work))) === hex(data)
      : hex(await subtle.deriveBits({ ...algorithm, public: theirs }, mine, 256)) === work;
    return [source, holds, described];
}))"""


@pytest.mark.parametrize("maker", ["toolhost", "node"])
def test_keys_signatures_and_ciphertexts_pass_between_us_and_node(host, maker):
    def ours(body, params):
        return output_of(host, f"params = JSON.parse(params.json); {body}", {"json": json.dumps(params)})

    make, check = (ours, node_output) if maker == "toolhost" else (node_output, ours)
    made = make(HELPERS + MAKE, ALGORITHMS)
    assert check(HELPERS + CHECK, made) == [[one["source"], True, one["keys"]] for one in made]


def test_fixed_results_agree_with_node(host):
    pbkdf2 = "{ name: 'PBKDF2', hash: 'SHA-256', salt: data, iterations: 100 }"
    hkdf = "{ name: 'HKDF', hash: 'SHA-1', salt: new Uint8Array(), info: data }"
    wrapped = """const kw = await raw("AES-KW", "wrapKey", "unwrapKey");
        const key = await subtle.importKey("raw", iv, "AES-GCM", true, ["encrypt"]);"""
    bodies = [
        *(f"return hex(await subtle.digest('SHA-{bits}', data.buffer))" for bits in (1, 256, 384, 512)),
        f"return hex(await subtle.deriveBits({pbkdf2}, await raw('PBKDF2', 'deriveBits'), 520))",
        f"return hex(await subtle.deriveBits({hkdf}, await raw('HKDF', 'deriveBits'), 256))",
        f"""const base = await raw("PBKDF2", "deriveKey"), wanted = {{ name: "HMAC", hash: "SHA-512" }};
        return subtle.exportKey("jwk", await subtle.deriveKey({pbkdf2}, base, wanted, true, ["sign"]))""",
        """const wrapping = { name: "AES-CTR", counter: new Uint8Array(16).fill(255), length: 8 };
        return hex(await subtle.encrypt(wrapping, await raw("AES-CTR", "encrypt"), data))""",
        wrapped + "return hex(await subtle.wrapKey('raw', key, kw, 'AES-KW'))",
        wrapped
        + """const blob = await subtle.wrapKey("jwk", key, kw, "AES-KW");
        return subtle.exportKey("jwk", await subtle.unwrapKey("jwk", blob, kw, "AES-KW", "AES-GCM", true,
          ["encrypt"]))""",
    ]
    assert_bodies_agree_with_node(host, [HELPERS + body for body in bodies])


def test_mistakes_get_the_errors_that_node_gives(host):
    hmac, p256 = "{ name: 'HMAC', hash: 'SHA-256' }", "{ name: 'ECDSA', namedCurve: 'P-256' }"
    pair = f"(await subtle.generateKey({p256}, true, ['sign']))"
    jwk = "{ kty: 'oct', k: 'YWJj', %s }"
    mistakes = [
        "digest('MD5', data)",
        "digest('SHA-256', 'text')",
        "sign('HMAC', {}, data)",
        f"sign('HMAC', await raw({hmac}, 'verify'), data)",
        f"sign('Ed25519', await raw({hmac}, 'sign'), data)",
        f"exportKey('spki', {pair}.privateKey)",
        "importKey('raw', iv, 'HMAC', true, ['sign'])",
        f"importKey('raw', iv, {hmac}, true, [])",
        f"importKey('raw', iv, {hmac}, true, ['encrypt'])",
        f"importKey('pem', iv, {hmac}, true, ['sign'])",
        f"importKey('raw', new Uint8Array(), {hmac}, true, ['sign'])",
        "importKey('raw', data, 'AES-GCM', true, ['encrypt'])",
        "importKey('raw', data, 'PBKDF2', true, ['deriveBits'])",
        f"importKey('pkcs8', data, {p256}, true, ['sign'])",
        f"importKey('raw', data, {p256}, true, ['verify'])",
        f"importKey('spki', await subtle.exportKey('spki', {pair}.publicKey), 'Ed25519', true, ['verify'])",
        f"""importKey('spki', await subtle.exportKey('spki', {pair}.publicKey), {
            p256.replace("256", "384")
        }, true, [])""",
        *(
            f"importKey('jwk', {jwk % field}, {hmac}, true, ['sign'])"
            for field in ("alg: 'HS512'", "ext: false", "use: 'enc'", "key_ops: ['verify']", "kty: 'RSA'")
        ),
        "generateKey({ name: 'AES-GCM', length: 100 }, true, ['encrypt'])",
        "generateKey({ name: 'ECDSA', namedCurve: 'P-1' }, true, ['sign'])",
        "decrypt({ name: 'AES-GCM', iv }, await raw('AES-GCM', 'decrypt'), data)",
        "encrypt({ name: 'AES-CBC', iv: data }, await raw('AES-CBC', 'encrypt'), data)",
        "deriveBits({ name: 'HKDF', hash: 'SHA-1', salt: iv, info: iv }, await raw('HKDF', 'deriveBits'), 7)",
    ]
    assert_bodies_agree_with_node(host, [f"{HELPERS} await subtle.{mistake}" for mistake in mistakes])


def test_a_key_that_is_not_extractable_stays_in_the_host(host):
    body = """const key = await raw("AES-KW", "wrapKey");
        const attempts = [subtle.exportKey("raw", key), subtle.wrapKey("raw", key, key, "AES-KW")];
        return (await Promise.allSettled(attempts)).map(({ reason }) => reason.name)"""
    assert output_of(host, HELPERS + body) == ["InvalidAccessError"] * 2


def pbkdf2(iterations, bits=256):
    algorithm = f"{{ name: 'PBKDF2', hash: 'SHA-256', salt: iv, iterations: {iterations} }}"
    return f"await subtle.deriveBits({algorithm}, await raw('PBKDF2', 'deriveBits'), {bits});"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (pbkdf2("1e9"), "PBKDF2 would take 1,000,000,000 rounds"),
        (pbkdf2("1e5", 25_600), "PBKDF2 would take 10,000,000 rounds"),
        (
            """await subtle.generateKey({ name: 'RSA-PSS', hash: 'SHA-1', ...rsa, modulusLength: 16384 },
              true, ['sign'])""",
            "at most 4096 bits",
        ),
        ("for (;;) await raw('HKDF', 'deriveBits')", "at most 2,000 keys"),
        ("await subtle.importKey('raw', new Uint8Array(1e6), 'HKDF', false, ['deriveBits'])", "16,384 bytes"),
    ],
)
def test_work_without_bounds_is_refused(host, body, message):
    error = run_body(host, HELPERS + body).error
    assert (error.kind, message in error.message) == ("limit", True), error


@pytest.mark.parametrize(
    "work",
    [pbkdf2(50_000), "await subtle.generateKey({ name: 'RSA-PSS', hash: 'SHA-1', ...rsa }, true, ['sign'])"],
)
def test_the_hosts_work_counts_as_the_scripts_cpu_time(host, work):
    run = run_body(host, f"{HELPERS} for (;;) {work}", limits={"cpu_ms": 100})
    assert (run.error.kind, len(run.calls) < 300) == ("timeout", True)


def test_generated_keys_and_random_signatures_replay(host):
    body = f"{HELPERS} params = params.all; {MAKE}"
    run = run_body(host, body, {"all": ALGORITHMS})
    replayed = replay_body(host, run, body)
    assert (run.error, replayed.matches, replayed.by_order) == (None, True, [])


@pytest.mark.parametrize(
    ("algorithm", "use", "call"),
    [
        ("{ name: 'HMAC', hash: 'SHA-256' }", "sign", "sign('HMAC', key, data)"),
        ("'AES-GCM'", "encrypt", "encrypt({ name: 'AES-GCM', iv: new Uint8Array(12) }, key, data)"),
        (
            "'HKDF'",
            "deriveBits",
            "deriveBits({ name: 'HKDF', hash: 'SHA-1', salt: data, info: data }, key, 64)",
        ),
    ],
)
def test_a_draft_with_other_data_does_not_get_the_recorded_result(host, algorithm, use, call):
    body = f"""const data = Buffer.from("old"), {{ subtle }} = crypto;
        const key = await subtle.importKey("raw", new Uint8Array(16), {algorithm}, false, ["{use}"]);
        return Buffer.from(await subtle.{call}).toString("hex")"""
    run = run_body(host, body)
    assert replay_body(host, run, body).matches
    draft = replay_body(host, run, body.replace("old", "new"))
    assert (draft.matches, len(draft.run.output)) == (False, len(run.output))


OPENING = """const { subtle } = crypto, hash = "SHA-256", iv = new Uint8Array(12), bytes = Buffer.from;
    const raw = (text, name, ...uses) => subtle.importKey("raw", bytes(text), { name, hash }, false, uses);
    const aes = { name: "AES-GCM", length: 128, iv }, signer = await raw("key one", "HMAC", "sign", "verify");
    const derive = async (salt) => subtle.deriveKey({ name: "HKDF", hash, salt: bytes(salt), info: iv },
      await raw("password", "HKDF", "deriveKey"), aes, false, ["encrypt", "decrypt"]);
    const signature = await subtle.sign("HMAC", signer, bytes("text"));
    const sealed = await subtle.encrypt(aes, await derive("salt"), bytes("text"));"""
VERIFY = 'subtle.verify("HMAC", await raw("key one", "HMAC", "verify"), signature, bytes("text"))'
DECRYPT = 'subtle.decrypt(aes, await derive("salt"), sealed).then((plain) => bytes(plain).toString())'


@pytest.mark.parametrize(
    ("call", "old", "new"),
    [
        (VERIFY, "text", "forged"),
        (VERIFY, "signature", "iv"),
        (VERIFY, "key one", "key two"),
        (VERIFY.replace("text", "forged"), "forged", "text"),
        (DECRYPT, "sealed", "sealed.slice(1)"),
        (DECRYPT, "salt", "pepper"),
        (DECRYPT.replace("sealed", "signature"), "signature", "sealed"),
    ],
)
def test_a_draft_with_another_input_is_not_told_that_it_verifies_or_decrypts(host, call, old, new):
    before, after = (f"{OPENING} return {each}.catch(() => false)" for each in (call, call.replace(old, new)))
    run = run_body(host, before)
    assert run.output != run_body(host, after).output
    assert replay_body(host, run, before).matches
    draft = replay_body(host, run, after)
    assert (draft.matches, [each.name for each in draft.missing]) == (False, [call.partition("(")[0]])


def test_a_signature_changes_with_its_key_and_not_with_the_keys_usages(host):
    run = run_body(host, body := f"{OPENING} return bytes(signature).toString('hex')")
    for old, new in (("key one", "key two"), ("SHA-256", "SHA-1")):
        assert replay_body(host, run, body.replace(old, new)).run.output not in (None, run.output)
    assert replay_body(host, run, body.replace('"sign", "verify"', '"sign"')).matches
