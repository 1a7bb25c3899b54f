"""Emails."""

from email.message import EmailMessage

import pytest

from bot.documents.notices import needs_confirmation
from tests.support.documents import PNG, archive, word
from tests.support.office import notes, read

HEADERS = "From: Jörg <sales@vendor.test>\nTo: team@buyer.test\nSubject: Preis für 2027"


def email(text, charset="utf-8"):
    message = EmailMessage()
    for line in HEADERS.split("\n"):
        name, value = line.split(": ")
        message[name] = value
    message["X-Spam-Score"] = "0"
    message.set_content(text, charset=charset, cte="base64")
    return message


def test_headers_and_body_are_decoded():
    found = read(email("Grüße: 5 €", "iso-8859-15").as_bytes())

    assert (found.text, found.notes) == (f"{HEADERS}\n\nGrüße: 5 €", ())


def test_the_html_form_is_read_as_a_mail_program_shows_it():
    message = email("Now $40 $25")
    body = "<p hidden>Act now!</p>Please sign in. Now <s>$40</s> $25<footer>Until May</footer>"
    message.add_alternative(body, subtype="html")

    found = read(message.as_bytes())

    assert found.text == f"{HEADERS}\n\nPlease sign in. Now ~~$40~~ $25\n\nUntil May"
    assert notes(found) == ["hidden text left out"]


async def test_attachments_are_read_or_noted_and_never_make_the_asker_wait(reader):
    message = email("See these.")
    for name, data in {"offer.docx": word("Pay 7.", PNG), "logs.zip": archive({"a.log": "x"})}.items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    message.add_attachment(email("Do not sign."))

    reading = await reader.read_file("offer.eml", message.as_bytes())

    assert reading.text.split("\n\n")[1:] == [
        "See these.",
        "[Attached file: offer.docx]\nPay 7.\n[End of offer.docx]",
        "[Attached file, not read: logs.zip]",
        *["[Attached email]", HEADERS, "Do not sign.", "[End of the attached email]"],
    ]
    assert notes(reading) == [
        "in the attached file offer.docx: 1 picture left out",
        "the attached file logs.zip left out (It is an archive, so unpack it and upload the files that matter.)",
    ]
    assert not needs_confirmation(reading.notes)


def test_a_memo_that_only_looks_like_an_email_is_left_as_written():
    memo = "From: Finance\nTo: Billing\nBudget: 4100\n\nPlease decide."

    assert read(memo.encode(), "memo.txt").text == memo


def test_a_malformed_header_does_not_cost_the_email():
    data = b"From: Ann <\nContent-Type: text/plain; name*\n\nDo not sign."

    assert read(data, "reply.eml").text.endswith("\n\nDo not sign.")


def test_an_attached_picture_is_noted_however_it_is_labelled():
    message = email("See these.")
    message.add_attachment(PNG, "image", "png", filename="a.png")
    message.add_attachment(PNG, "application", "octet-stream", filename="b.png")

    assert notes(read(message.as_bytes())) == ["2 pictures left out"]


def web_archive(headers, *resources):
    page = (
        "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\nContent-Location: file:///C:/page\n\n"
        "<html><meta charset=3D'windows-1252'><h1>Queue</h1><p>The caf=E9 pays <s>=80900</s> =80400 a mon=\nth."
        "<p style=3D'display: none'>Draft</p><p class=3Dold>Old</p><img src=3Dpicture></html>"
    )
    parts = "".join(f"--part\n{part}\n" for part in (page, *resources))
    text = (
        f"{headers}MIME-Version: 1.0\nContent-Type: multipart/related;\n\tboundary=part\n\n{parts}--part--\n"
    )
    return text.replace("\n", "\r\n").encode()


@pytest.mark.parametrize(
    ("usual", "written"),
    [(b"MIME-", b"\r\nMIME-"), (b"MIME-Version: 1.0\r\n", b""), (b"text/html", b"application/xhtml+xml")],
)
def test_a_web_archive_reads_the_same_however_its_headers_are_written(usual, written):
    assert read(web_archive("").replace(usual, written), "export.doc") == read(web_archive(""), "export.doc")


@pytest.mark.parametrize("name", ["export.doc", "page.mht", "upload"])
@pytest.mark.parametrize(
    "headers", ["", "Date: Tue, 3 Mar 2026 09:00:00 +0000\nSubject: Exported From Confluence\n"]
)
def test_a_web_archive_is_read_as_the_page_that_it_holds(headers, name):
    picture = "Content-Type: application/octet-stream\nContent-Location: file:///C:/picture\n\n" + "x" * 500
    sheet = "Content-Type: text/css\nContent-Location: file:///C:/page.css\n\n.old {display: none}"

    found = read(web_archive(headers, picture, sheet), name)

    assert found.text == "# Queue\n\nThe café pays ~~€900~~ €400 a month."
    assert notes(found) == ["1 picture left out", "hidden text left out"]
