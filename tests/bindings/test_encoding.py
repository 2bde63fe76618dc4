import random

import pytest

from tests.support.node import assert_same_as_node
from tests.support.scripts import output_of


def test_encoding_agrees_with_node(host):
    chance = random.Random(1)
    letters = "a\0\x7f\x80é\u07ff\u0800€\uffff😀\U0010ffff\ud800\udc00"
    cases = [
        ["".join(chance.choices(letters, k=chance.randrange(6))), chance.randrange(12)] for _ in range(300)
    ]
    function = """([text, room]) => {
        const target = new Uint8Array(room);
        return [[...new TextEncoder().encode(text)], new TextEncoder().encodeInto(text, target), [...target]];
    }"""
    assert_same_as_node(host, function, cases)


@pytest.mark.parametrize("label", ["utf-8", "utf-16le", "utf-16be"])
def test_decoding_in_pieces_agrees_with_node(host, label):
    chance = random.Random(2)
    pieces = [letter.encode(label, "surrogatepass") for letter in "aé€😀\udc00"] + [b"\xff\xff", b"\xe2\x82"]

    def case():
        data = chance.choice([b"", "\ufeff".encode(label)]) + b"".join(
            chance.choices(pieces, k=chance.randrange(5))
        )
        options = {"fatal": chance.random() < 0.3, "ignoreBOM": chance.random() < 0.3}
        return [list(data), chance.randrange(len(data) + 1), options]

    function = f"""([numbers, cut, options]) => {{
        const bytes = new Uint8Array(numbers), decoder = new TextDecoder("{label}", options);
        const start = decoder.decode(bytes.subarray(0, cut), {{ stream: true }});
        return [start + decoder.decode(bytes.subarray(cut)), decoder.decode(bytes.buffer)];
    }}"""
    assert_same_as_node(host, function, [case() for _ in range(300)])


def test_labels_agree_with_node(host):
    labels = [
        "UTF8",
        " utf-8\n",
        "latin1",
        "ascii",
        "utf-16",
        "sjis",
        "gb2312",
        "koi8-r",
        "rot13",
        "iso-2022-kr",
        "",
    ]
    assert_same_as_node(host, "(label) => new TextDecoder(label).encoding", labels)


@pytest.mark.parametrize(
    ("label", "data", "text"),
    [
        ("latin1", b"\x80\x81\x93\xe9", "€\x81“é"),
        ("windows-1251", "Привет".encode("cp1251"), "Привет"),
        ("shift_jis", "日本語①".encode("cp932"), "日本語①"),
        ("iso-2022-jp", "日本語a".encode("iso2022_jp"), "日本語a"),
        ("gbk", "中文😀".encode("gb18030"), "中文😀"),
    ],
)
def test_older_encodings_decode_even_a_byte_at_a_time(host, label, data, text):
    body = """const decoder = new TextDecoder(params.label, { fatal: true });
        const pieces = params.bytes.map((byte) => decoder.decode(Uint8Array.of(byte), { stream: true }));
        return pieces.join("") + decoder.decode()"""
    assert output_of(host, body, {"label": label, "bytes": list(data)}) == text


def test_megabytes_make_the_round_trip_in_the_default_heap(host):
    body = """const text = "déjà vu ".repeat(375_000);
        return new TextDecoder().decode(new TextEncoder().encode(text)) === text"""
    assert output_of(host, body)
