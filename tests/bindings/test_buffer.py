import random

from tests.support.node import assert_bodies_agree_with_node, assert_same_as_node
from tests.support.scripts import output_of

ENCODINGS = ["utf8", "UTF-8", "latin1", "ascii", "utf16le", "hex", "base64", "base64url"]


def test_text_becomes_the_bytes_that_node_makes(host):
    texts = ["", "é😀", "\ufeffa", "aGk=", "aGk", "a G\nk", "-_+/", "aGk=aGk=", "a", "0aFf", "0a1", "0azz11"]
    function = "([text, encoding]) => [...Buffer.from(text, encoding)]"
    cases = [[text, encoding] for text in texts for encoding in [*ENCODINGS, "nope"]]
    # Node reads only the low byte of a character that is no digit.
    assert_same_as_node(host, function, [c for c in cases if c[0].isascii() or "base64" not in c[1]])


def test_bytes_become_the_text_that_node_makes(host):
    chance = random.Random(1)
    samples = [chance.randbytes(length % 12) for length in range(60)] + ["\ufeffé😀%41".encode()]
    function = (
        "([bytes, encoding]) => Buffer.from(bytes).toString(encoding).split('').map((c) => c.charCodeAt())"
    )
    assert_same_as_node(host, function, [[list(raw), name] for raw in samples for name in ENCODINGS])


def test_the_methods_agree_with_node(host):
    assert_bodies_agree_with_node(
        host,
        [
            "const b = Buffer.alloc(5); return [b.write('aé😀'), b.write('ffee', 3, 1, 'hex'), b]",
            "const b = Buffer.alloc(3); return [b.write('ab', 'utf16le'), b]",
            "return Buffer.alloc(1).write('a', 2)",
            "return [Buffer.alloc(4, '_-8', 'base64url'), Buffer.byteLength('é'), Buffer.isEncoding('HEX')]",
            "const b = Buffer.from('hello'); b.slice(1)[0] = 69; return [`${b}`, b.toString('hex', 1, 3)]",
            "const b = Buffer.from('hello').subarray(2); return [Buffer.isBuffer(b), `${b}`, b.indexOf('o')]",
            "return Buffer.concat([Buffer.from('a'), Uint8Array.of(98)]).equals(Buffer.from('ab'))",
            "const b = Buffer.alloc(8); b.writeBigUInt64BE(258n); return [b.readUInt32BE(4), b.readInt8(9)]",
            "return `${Buffer.from(Uint8Array.of(97, 98, 99).buffer, 1, 1)}`",
            "return Buffer.from(1)",
        ],
    )


def test_two_megabytes_convert_within_the_default_limits(host):
    body = """const base64 = Buffer.from("é".repeat(1e6)).toString("base64");
        return Buffer.from(base64, "base64").toString().length"""
    assert output_of(host, body) == 1_000_000


def test_a_buffer_is_sent_as_its_bytes(host, web_server):
    body = """http.post(params.url, { body: Buffer.from("abc") });
        await fetch(params.url, { method: "POST", body: Buffer.from("abc") });
        return ["abc", ""].map((text) => crypto.md5(Buffer.from(text)) === crypto.md5(text))"""
    assert output_of(host, body, {"url": web_server.url}) == [True, True]
    assert [request.body for request in web_server.requests] == [b"abc", b"abc"]
