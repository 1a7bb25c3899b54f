"""Google Docs, Sheets and Slides."""

import io

import docx
import openpyxl
import pptx
import pytest

from bot.documents.model import MAX_BYTES
from tests.support.services.google import ACCESS_TOKEN, ACCOUNT, File, Google

LINK = "https://docs.google.com/document/d/doc-1/edit?tab=t.0#heading=h.1"


def saved(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def contract():
    document = docx.Document()
    paragraph = document.add_paragraph("Notice is ")
    paragraph.add_run("90").font.strike = True
    paragraph.add_run("30 days.")
    return saved(document)


def prices():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Acme", 4321])
    return saved(workbook)


def deck():
    slides = pptx.Presentation()
    slides.slides.add_slide(slides.slide_layouts[0]).shapes.title.text = "Leave Mongo"
    return saved(slides)


@pytest.fixture
def connected(bot, google):
    return lambda token=None, **more: bot(token or google.key, kind="google", api_base=google.url, **more)


@pytest.mark.parametrize(
    ("link", "app", "make", "expected"),
    [
        (LINK, "document", contract, "Notice is ~~90~~30 days."),
        (
            "https://docs.google.com/spreadsheets/u/1/d/doc-1/edit#gid=0",
            "spreadsheet",
            prices,
            "| Acme | 4321 |",
        ),
        ("https://docs.google.com/presentation/d/doc-1/edit", "presentation", deck, "Leave Mongo"),
        ("https://drive.google.com/file/d/doc-1/view", None, lambda: b"Mon;900", "Mon;900"),
    ],
    ids=["Docs", "Sheets", "Slides", "Drive"],
)
async def test_what_is_shared_with_the_service_account_is_read(connected, google, link, app, make, expected):
    google.files["doc-1"] = File("Plan", make(), app)
    reading = await connected().read(link)
    assert reading.name == "Plan" and expected in reading.text and reading.private


@pytest.mark.parametrize(
    ("file", "is_noted"),
    [({}, True), ({"may_comment": True}, False), ({"app": None}, False)],
    ids=["a viewer", "a commenter", "an uploaded file"],
)
async def test_an_export_that_can_lack_comments_says_so(connected, google, file, is_noted):
    google.files["doc-1"] = File("Plan", contract(), **file)
    reading = await connected().read(LINK)
    assert any("no comments or suggestions" in str(note) for note in reading.notes) is is_noted


async def test_the_token_may_be_a_keys_path_or_an_access_token(connected, google, tmp_path):
    google.files["doc-1"] = File("Plan", b"Mon;900", None)
    (tmp_path / "key.json").write_text(google.key)
    for token in (str(tmp_path / "key.json"), ACCESS_TOKEN):
        assert (await connected(token).read(LINK)).text == "Mon;900"
    for token in (str(tmp_path / "missing.json"), google.key.replace("BEGIN", "BROKEN")):
        assert "no usable token" in await connected(token).refusal(LINK)


async def test_a_public_document_needs_no_token(bot, google):
    google.files["doc-1"] = File("Résumé", contract(), public=True)
    reading = await bot(allow_hosts=["127.0.0.1"]).read(LINK)
    assert reading.name == "Résumé.docx" and "30 days" in reading.text and not reading.private
    assert google.authorizations == {None} and "no comments or suggestions" in str(reading.notes[-1])


async def test_a_document_that_is_not_shared_says_what_would_mend_it(bot, connected, google):
    google.files["doc-1"] = File("Plan", b"", shared_with_bot=False)
    assert 'kind = "google"' in await bot(allow_hosts=["127.0.0.1"]).refusal(LINK)
    assert f"not shared with {ACCOUNT}" in await connected(allow_hosts=["127.0.0.1"]).refusal(LINK)


async def test_an_export_over_10_mb_comes_by_its_link_and_a_larger_one_as_text(connected, google):
    file = google.files["doc-1"] = File("Plan", deck(), "presentation", is_over_10_mb=True, text="Only words")
    assert "Leave Mongo" in (await connected().read(LINK)).text

    file.data = bytes(MAX_BYTES + 1)
    reading = await connected().read(LINK)
    assert reading.text == "Only words" and "as plain text" in str(reading.notes[0])


async def test_the_token_is_not_sent_to_an_export_link_on_another_host(connected, google):
    google.files["doc-1"] = File("Plan", deck(), "presentation", is_over_10_mb=True)
    async with Google() as other:
        reader = connected()
        google.interrupt("/token", 200, {"access_token": ACCESS_TOKEN})
        google.url = other.url
        assert "too large for Google to export" in await reader.refusal(LINK)
        assert not other.requests


async def test_googles_own_refusals_are_told_apart(connected, google):
    google.files["doc-1"] = File("Plan", b"The plan.")

    def forbid(reason):
        google.interrupt("/export", 403, {"error": {"errors": [{"reason": reason}], "message": "No."}})

    forbid("userRateLimitExceeded")
    assert (await connected().read(LINK)).text == "The plan."
    forbid("cannotExportFile")
    assert (await connected().refusal(LINK)).endswith("refused the bot access to it. It said: No.")
    google.interrupt("/token", 400, {"error": "invalid_grant"})
    assert "did not accept the connector's token" in await connected().refusal(LINK)
