"""The rules alone: nothing here opens a socket."""

from ipaddress import ip_address

import pytest

from toolhost.egress.addresses import is_public, permitted
from toolhost.egress.messages import Url
from toolhost.egress.secret_guard import hosts_written_in
from toolhost.errors import BlockedError

NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.100.100.200 127.9.9.9 168.63.129.16 169.254.169.254 172.16.0.1
    192.0.0.192 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1
    ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::8.8.8.8 2002:7f00:1:: 2001:0:4136:e378::1 2001:db8::1
    fd00:ec2::254 fe80::1 fec0::1 ff02::1 ff0e::1
"""
PUBLIC, PRIVATE = ip_address("8.8.8.8"), ip_address("10.0.0.5")


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_special_addresses_are_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", ["8.8.8.8", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::8.8.8.8"])
def test_ordinary_addresses_are_public(address):
    assert is_public(ip_address(address))


@pytest.mark.parametrize("host", ["2130706433", "0x7f.1", "0177.0.0.1", "127.1", "①②⑦.0.0.1", "127.0.0.1."])
def test_odd_numeric_hosts_are_read_as_the_address_that_they_mean(host):
    assert Url.parse(f"http://{host}/").host == "127.0.0.1"


def test_only_the_public_addresses_of_a_name_are_dialled():
    assert permitted("mixed.example", 80, [PRIVATE, PUBLIC], []) == [PUBLIC]


@pytest.mark.parametrize("opened", ["wiki.corp", "*.corp", "10.0.0.0/24", "10.0.0.5:80"])
def test_a_private_host_is_opened_by_name_or_address(opened):
    assert permitted("wiki.corp", 80, [PRIVATE], [opened]) == [PRIVATE]


@pytest.mark.parametrize("opened", ["other.corp", "10.0.1.0/24", "wiki.corp:8080"])
def test_opening_one_private_host_opens_no_other(opened):
    with pytest.raises(BlockedError, match="private network"):
        permitted("wiki.corp", 80, [PRIVATE], [opened])


@pytest.mark.parametrize(
    ("source", "hosts"),
    [
        ('http.get("https://API.example.com/v1?q=" + params.id)', {"api.example.com"}),
        ("const HOST = 'api.example.com';", {"api.example.com"}),
        ("`https://api.example.com${path}`", {"api.example.com"}),
        ("`https://ann:${key}@api.example.com:8443/`", {"api.example.com:8443"}),
        ("`http://localhost:${port}/`", {"localhost"}),
        ("user.name + params.id + `${response.info}`", set()),
        ("`https://${params.shop}.example.com/`", set()),
        ('"https://api.example." + params.tld', set()),
    ],
)
def test_hosts_count_as_written_only_in_urls_and_strings_of_their_own(source, hosts):
    assert set(hosts_written_in(source)) == hosts
