"""The address rule as a pure function: nothing here opens a socket."""

import pytest

from bot.sources.fetch import is_listed, is_public


@pytest.mark.parametrize(
    "address",
    """
    127.0.0.1 127.8.9.10 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 168.63.129.16
    192.0.0.192 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff0e::1 2001:db8::1
    ::ffff:127.0.0.1 ::ffff:a9fe:a9fe ::127.0.0.1 ::ffff:0:10.0.0.1
    64:ff9b::10.0.0.1 64:ff9b:1::808:808 2002:7f00:1:: 2001:0:4136:e378:8000:63bf:3fff:fdd2
    2130706433 0x7f.1 0177.0.0.1 localhost
    """.split(),  # noqa: SIM905
)
def test_an_address_off_the_open_internet_is_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize(
    "address", ["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::8.8.8.8"]
)
def test_an_address_on_the_open_internet_is_public(address):
    assert is_public(address)


@pytest.mark.parametrize(
    ("host", "entry", "listed"),
    [
        ("wiki.example.com", "Wiki.Example.com", True),
        ("wiki.example.com.", "wiki.example.com", True),
        ("wiki.example.com", "wiki.example.com:443", True),
        ("wiki.example.com", "*.example.com", True),
        ("fd00::1", "[fd00::1]:443", True),
        ("wiki.example.com", "wiki.example.com:8443", False),
        ("wiki.example.com", "example.com", False),
        ("notexample.com", "*.example.com", False),
        ("wiki.example.com.other.test", "wiki.example.com", False),
    ],
)
def test_an_entry_names_only_the_hosts_that_it_spells_out(host, entry, listed):
    assert is_listed(host, 443, [entry]) is listed
