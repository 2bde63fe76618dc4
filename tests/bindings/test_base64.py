import random

from tests.support.node import assert_same_as_node
from tests.support.scripts import output_of


def texts(letters):
    chance = random.Random(1)
    return ["".join(chance.choices(letters, k=chance.randrange(9))) for _ in range(500)]


def test_btoa_agrees_with_node(host):
    assert_same_as_node(host, "btoa", [*texts("abc\0\xff\x80 €"), None, 12])


def test_atob_agrees_with_node(host):
    assert_same_as_node(host, "atob", [*texts("aaQQ9z+/= \n-"), "YQ==", "YQ=", "YQ", "Y Q = =", "é", None])


def test_megabytes_make_the_round_trip_in_the_default_heap(host):
    assert output_of(host, "return atob(btoa('\\xff\\x00a'.repeat(750_000))).slice(-3)") == "\xff\0a"
