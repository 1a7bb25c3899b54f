"""Fetching, against the test's own server on loopback."""

import asyncio
import gzip
import logging
import socket
import ssl
import tracemalloc
import zlib
from contextlib import aclosing
from datetime import UTC, datetime, timedelta

import pytest
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from bot.documents.model import MAX_BYTES, Unreadable
from bot.sources.models import Evidence
from bot.sources.reader import Reader
from tests.support.documents import pdf

BOT_TOKEN = {"Authorization": "Bearer the-bot's-token"}


async def test_a_page_on_an_allowed_host_is_read_and_marked_internal(reader, site):
    page = "<title>План</title><p>Переезд в мае.".encode("koi8-r")
    url = site.serve("/plan", page, content_type="text/html; charset=KOI8-R")

    assert await reader.read_link(url) == Evidence(
        name="План", text="Переезд в мае.", title="План", for_members=True, private=True
    )


async def test_a_pdf_is_read_whatever_the_server_calls_it(reader, site):
    reading = await reader.read_link(site.serve("/files/7", pdf("Move in May."), content_type="text/html"))

    assert (reading.name, reading.text) == (f"127.0.0.1:{site.port}/files/7", "[Page 1]\nMove in May.")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
async def test_loopback_is_refused_however_it_is_spelled(default_reader, site, host):
    with pytest.raises(Unreadable, match=r"private address.*allow_hosts"):
        await default_reader.read_link(site.url("/", host))
    assert site.requests == []


async def test_a_redirect_is_checked_like_a_new_link(reader, site):
    with pytest.raises(Unreadable, match=r"private address \(localhost\)"):
        await reader.read_link(site.redirect("/short", site.url("/admin", "localhost")))
    assert [request.path for request in site.requests] == ["/short"]


async def test_the_host_is_looked_up_once_so_the_answer_cannot_change_after_the_check(site, monkeypatch):
    site.serve("/", b"Hello")
    asked, look_up = [], socket.getaddrinfo

    def resolver(host, *args, **kwargs):
        asked.append(host)
        return look_up("127.0.0.1", *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", resolver)
    async with aclosing(Reader(["wiki.test"])) as reader:
        await reader.read_link(site.url("/", "wiki.test"))

    assert asked == [b"wiki.test"]
    assert site.requests[0].host == f"wiki.test:{site.port}"


async def test_a_certificate_is_checked_against_the_name_in_the_link(open_site, tmp_path, monkeypatch):
    pem = tmp_path / "site.pem"
    pem.write_bytes(certificate_and_key("localhost"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    site, plain_site = await open_site(context), await open_site()
    site.serve("/", b"Hello")
    site.redirect("/down", plain_site.serve("/", b"Hello"))
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: [(2, 1, 6, "", ("127.0.0.1", 0))])
    hosts = ["localhost", "127.0.0.1"]

    async with aclosing(Reader(hosts)) as reader:
        assert (await reader.read_link(f"https://localhost:{site.port}/")).text == "Hello"
        with pytest.raises(Unreadable, match="certificate"):
            await reader.read_link(f"https://127.0.0.1:{site.port}/")
        await reader.download(f"https://localhost:{site.port}/down", headers=BOT_TOKEN, trusted_hosts=hosts)

    assert "Authorization" in site.requests[-1].headers
    assert "Authorization" not in plain_site.requests[0].headers, "a token must not follow https down to http"


def certificate_and_key(host):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={host}")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return builder.sign(key, hashes.SHA256()).public_bytes(pem) + private


async def test_proxy_variables_are_ignored(open_site, monkeypatch):
    site, proxy = await open_site(), await open_site()
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url(""))

    async with aclosing(Reader(["127.0.0.1"])) as reader:
        assert (await reader.read_link(site.serve("/", b"Direct"))).text == "Direct"
    assert proxy.requests == []


@pytest.mark.parametrize(
    "link",
    ["", "notes.md", "mailto:team", "http://", "http://[oops", "http://a b\n.c/", "http://xn--a.invalid/"],
)
async def test_what_is_not_a_web_link_is_refused(reader, link):
    with pytest.raises(Unreadable, match=r"http and https|not a valid link"):
        await reader.read_link(link)


async def test_a_redirect_cannot_lead_to_a_file(reader, site, tmp_path):
    with pytest.raises(Unreadable, match="Only http and https"):
        await reader.read_link(site.redirect("/", tmp_path.as_uri()))


async def test_a_redirect_loop_ends(reader, site):
    with pytest.raises(Unreadable, match="redirects more than 10 times"):
        await reader.read_link(site.redirect("/loop", "loop"))


async def test_a_cookie_lasts_for_one_link_only(reader, site):
    site.serve("/article", b"Welcome")
    await reader.read_link(site.serve("/", status=302, location="/article", set_cookie="seen=1"))
    await reader.read_link(site.url("/article"))

    assert [request.headers.get("Cookie") for request in site.requests] == [None, "seen=1", None]


@pytest.mark.parametrize(
    ("status", "reason"), [(401, "export it"), (403, "export it"), (404, "404 Not Found"), (503, "503")]
)
async def test_an_error_page_is_not_content(reader, site, status, reason):
    with pytest.raises(Unreadable, match=reason):
        await reader.read_link(site.serve("/", b"Sorry", status))


async def test_a_redirect_to_a_sign_in_suggests_an_export(reader, site):
    site.serve("/users/sign_in", "Bienvenue à nouveau".encode())
    with pytest.raises(Unreadable, match="sign-in, so export it"):
        await reader.read_link(site.redirect("/doc", "/users/sign_in?next=doc"))


async def test_credentials_in_a_link_are_not_sent_shown_or_logged(reader, site, caplog):
    caplog.set_level(logging.INFO)
    site.serve("/open", b"Hello")
    site.serve("/closed", status=401)

    reading = await reader.read_link(site.url("/open", "ci:" + "sesame@127.0.0.1"))
    with pytest.raises(Unreadable) as refusal:
        await reader.read_link(site.url("/closed?key=sesame", "ci:" + "sesame@127.0.0.1"))

    assert "sesame" not in f"{reading} {refusal.value} {caplog.text}"
    assert "Authorization" not in site.requests[0].headers


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("gzip", gzip.compress(b"Hel", mtime=0) + gzip.compress(b"lo", mtime=0)),
        ("deflate", zlib.compress(b"Hello")),
        ("deflate", zlib.compress(b"Hello", wbits=-15)),
    ],
    ids=["gzip", "deflate", "bare deflate"],
)
async def test_a_compressed_body_is_unpacked(reader, site, encoding, body):
    assert (await reader.read_link(site.serve("/", body, content_encoding=encoding))).text == "Hello"


async def test_a_body_that_unpacks_to_a_gigabyte_is_refused_in_bounded_memory(reader, site):
    url = site.serve("/", gzip.compress(bytes(2**20)) * 1024, content_encoding="gzip")
    tracemalloc.start()
    try:
        with pytest.raises(Unreadable, match="more than 20 MB"):
            await reader.read_link(url)
        assert tracemalloc.get_traced_memory()[1] < 3 * MAX_BYTES
    finally:
        tracemalloc.stop()


def endless(chunk, pause_s):
    async def stream(request):
        response = web.StreamResponse()
        await response.prepare(request)
        while True:
            await response.write(chunk)
            await asyncio.sleep(pause_s)

    return stream


async def test_an_endless_body_is_cut_off_at_the_size_limit(reader, site):
    with pytest.raises(Unreadable, match="more than 20 MB"):
        await reader.read_link(site.handle("/", endless(b"a" * 2**20, 0)))


async def test_a_dripping_body_is_cut_off_at_the_time_limit(site):
    async with aclosing(Reader(["127.0.0.1"], time_limit_s=0.2)) as reader:
        with pytest.raises(Unreadable, match=r"more than 0\.2 seconds"):
            await reader.read_link(site.handle("/", endless(b"a", 0.02)))


async def test_half_a_body_is_not_passed_off_as_whole(reader, site):
    async def hang_up(request):
        response = web.StreamResponse(headers={"Content-Length": "100"})
        await response.prepare(request)
        await response.write(b"The first half")
        request.transport.close()
        return response

    with pytest.raises(Unreadable, match="connection broke"):
        await reader.read_link(site.handle("/", hang_up))


async def test_a_download_shows_its_headers_to_trusted_hosts_only(reader, open_site):
    slack, elsewhere = await open_site(), await open_site()
    slack.redirect("/files/plan", "/moved")
    url = slack.url("/files/plan")
    slack.redirect("/moved", elsewhere.serve("/blob", b"\x00\x01"))

    data = await reader.download(url, headers=BOT_TOKEN, trusted_hosts=[f"127.0.0.1:{slack.port}"])

    assert data == b"\x00\x01"
    assert ["Authorization" in r.headers for r in slack.requests + elsewhere.requests] == [True, True, False]


async def test_a_trusted_host_may_be_private_but_cannot_vouch_for_another(default_reader, site):
    url = site.redirect("/file", site.url("/other", "localhost"))

    with pytest.raises(Unreadable, match="private address"):
        await default_reader.download(url, headers=BOT_TOKEN, trusted_hosts=["127.0.0.1"])
    assert [request.path for request in site.requests] == ["/file"]
