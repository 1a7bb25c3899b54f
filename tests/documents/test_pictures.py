"""Pictures and scans: what is sent of them, the text that is recognised, and the limits."""

import asyncio
import io
import os
import struct
import zlib
from contextlib import aclosing
from pathlib import Path

import docx
import pptx
import pytest
from PIL import Image

from bot.documents import slides, word
from bot.documents.file import File
from bot.documents.model import MAX_PICTURES, Hints, Unreadable
from bot.documents.notices import (
    CharactersLost,
    FirstFrameOnly,
    NotCheckedForSecrets,
    PagesRecognised,
    needs_confirmation,
)
from bot.documents.ocr import MARK, TIME_LIMIT_S
from bot.documents.pdf.document import MAX_SCANNED_PAGES
from bot.sources.reader import Reader
from tests.support import office
from tests.support.documents import archive
from tests.support.pictures import (
    drawn_pdf,
    guessing_tesseract,
    opened,
    picture,
    place_picture,
    saved,
    scan,
    text,
)

PRICE = "The renewal price is 48,000 euros."
PROSE = text(72, 740, "This page has words of its own, and a picture below them.")


@pytest.fixture
def without_tesseract(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.fixture
def fake_tesseract(monkeypatch, tmp_path):
    """Puts a shell script in Tesseract's place."""

    def install(script):
        (tmp_path / "tesseract").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "tesseract").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.defpath}")

    return install


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF"])
async def test_a_picture_gives_itself_and_its_text(reader, kind):
    reading = await reader.read_file("upload", saved(picture("Frankfurt: 840 ms"), kind))

    assert reading.text == f"[Picture, {MARK}]\nFrankfurt: 840 ms"
    assert [opened(url).size for url in reading.pictures] == [(900, 300)]
    assert not needs_confirmation(reading.notes)


async def test_the_noise_in_a_jpeg_is_not_taken_for_words(reader):
    reading = await reader.read_file("print.jpg", saved(picture("Frankfurt: 840 ms").convert("CMYK"), "JPEG"))

    assert reading.text.endswith("\nFrankfurt: 840 ms")


async def test_a_phone_s_heic_photo_is_read(reader):
    reading = await reader.read_file("IMG_1.HEIC", (Path(__file__).parent / "latency.heic").read_bytes())

    assert reading.text.endswith("Frankfurt: 840 ms")
    assert opened(reading.pictures[0]).format == "PNG"


async def test_a_photo_is_turned_upright_scaled_down_and_stripped_of_metadata(reader, without_tesseract):
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "Ana at home"  # The orientation and the artist.
    photo = saved(Image.new("RGB", (3000, 2000), "teal"), "JPEG", exif=exif, comment="Ana at home")

    sent = opened((await reader.read_file("photo.jpg", photo)).pictures[0])

    assert sent.size == (894, 1341)
    assert (sent.info, dict(sent.getexif())) == ({}, {})


@pytest.mark.parametrize("ink", ["black", "white"])
async def test_text_on_a_transparent_ground_stays_legible(reader, ink):
    reading = await reader.read_file("diagram.png", saved(picture("Queue", background=None, ink=ink)))

    assert reading.text.endswith("\nQueue")


async def test_a_table_in_a_screenshot_keeps_its_empty_cells(reader):
    rows = ["Vendor", "Setup", "Monthly"], ["Acme", "500", ""], ["Bolt", "", "700"]

    reading = await reader.read_file("quote.png", saved(picture(*rows)))

    assert reading.text.endswith("| Vendor | Setup | Monthly |\n| Acme | 500 |  |\n| Bolt |  | 700 |")


async def test_an_animation_says_that_only_its_first_frame_was_read(reader, without_tesseract):
    data = saved(picture("One"), "GIF", save_all=True, append_images=[picture("Two")])

    assert FirstFrameOnly(frames=2) in (await reader.read_file("demo.gif", data)).notes


async def test_a_scan_is_recognised_and_marked(reader):
    reading = await reader.read_file("scan.pdf", scan(picture(PRICE)))

    assert reading.text == f"[Page 1, {MARK}]\n{PRICE}"
    assert PagesRecognised(count=1, pages=1) in reading.notes
    assert not needs_confirmation(reading.notes)


async def test_a_scan_that_lies_upside_down_is_turned(reader):
    lines = ["This offer was signed by both of the parties.", PRICE, "It holds until the end of next March."]

    reading = await reader.read_file("scan.pdf", scan(picture(*lines).rotate(180)))

    assert reading.text.splitlines()[1:] == lines


SCRAMBLED = {
    "control codes": {char: chr(14 + n) for n, char in enumerate("$48,0")},
    "private codes": {char: chr(0xE000 + n) for n, char in enumerate("$48,0")},
    "other letters": dict(zip("$48,0", "éâÇàÅ", strict=True)),
}


def offer(meanings):
    prices = "".join(text(72, y, "$48,000 $48,000", font="Mapped") for y in (700, 680))
    return drawn_pdf(PROSE + prices, meanings=meanings)


@pytest.mark.parametrize("kind", SCRAMBLED)
async def test_one_font_that_cannot_be_decoded_is_recognised_in_its_place(reader, kind):
    reading = await reader.read_file("offer.pdf", offer(SCRAMBLED[kind]))

    assert reading.text.startswith(f"[Page 1, {MARK}]\nThis page has words of its own")
    assert reading.text.splitlines()[2:] == ["$48,000 $48,000"] * 2
    assert reading.notes == (PagesRecognised(count=1, pages=1),)


@pytest.mark.parametrize(("sign", "read"), [("–", "-"), ("=", "\ufffd"), ("_", "\ufffd")])
async def test_a_minus_that_cannot_be_decoded_is_known_by_its_shape(reader, fake_tesseract, sign, read):
    fake_tesseract("")
    number = text(72, 600, sign, font="Mapped") + text(79, 600, "4.5")

    reading = await reader.read_file(
        "margin.pdf", drawn_pdf(PROSE + number, meanings={sign.encode("cp1252").decode("latin-1"): "\x03"})
    )

    assert reading.text.endswith(f"\n{read}4.5")
    assert needs_confirmation(reading.notes) == (read != "-")


async def test_text_that_is_neither_decoded_nor_recognised_waits_and_is_offered_as_a_picture(
    reader, without_tesseract
):
    data = offer(SCRAMBLED["control codes"])

    reading = await reader.read_file("offer.pdf", data)

    assert CharactersLost(count=28) in reading.notes
    assert needs_confirmation(reading.notes)
    assert reading.holds_pictures
    assert len((await reader.read_file("offer.pdf", data, pictures_only=True)).pictures) == 1


async def test_a_page_whose_letters_are_tiny_pictures_is_a_scan(reader, without_tesseract):
    letters = "".join(place_picture(72 + 7 * (n % 60), 700 - 14 * (n // 60), 4, 5) for n in range(600))

    with pytest.raises(Unreadable, match="Scanned pages need Tesseract"):
        await reader.read_file("paper.pdf", drawn_pdf(letters))


async def test_a_scan_is_read_in_the_question_s_language_where_that_is_installed(reader, fake_tesseract):
    fake_tesseract(guessing_tesseract(installed="rus"))

    async with reader.one_source(language="ru"):
        reading = await reader.read_file("scan.pdf", scan(picture()))

    assert "договор" in reading.text
    assert not needs_confirmation(reading.notes)


async def test_poor_recognition_waits_and_says_what_to_install(reader, fake_tesseract):
    fake_tesseract(guessing_tesseract(installed="deu"))

    async with reader.one_source(language="ru"):
        pdf = await reader.read_file("scan.pdf", scan(picture()))
        photo = await reader.read_file("scan.png", saved(picture()))

    assert (pdf.text, pdf.holds_pictures) == (f"[Page 1, {MARK}]\n[illegible]", True)
    for reading in (pdf, photo):
        assert needs_confirmation(reading.notes)
        assert "install tesseract-ocr-rus" in str(reading.notes[0])


async def test_tesseract_may_use_the_processor_for_all_of_its_time(reader, fake_tesseract, tmp_path):
    fake_tesseract(f"ulimit -t > {tmp_path}/limit")

    await reader.read_file("price.png", saved(picture(PRICE)))

    assert int((tmp_path / "limit").read_text()) >= TIME_LIMIT_S


async def test_a_webp_at_the_pixel_limit_is_read(reader, without_tesseract):
    data = saved(
        Image.new("RGBA", (8000, 6500), (0, 90, 90, 200)), "WEBP", lossless=True, method=0, quality=0
    )

    assert (await reader.read_file("poster.webp", data)).pictures


async def test_a_scanner_s_own_text_layer_is_used_and_marked(reader, without_tesseract):
    layer = f"{PRICE} It holds until March."
    data = drawn_pdf(place_picture(0, 0, 612, 792) + text(72, 600, layer, style="3 Tr"))

    assert (await reader.read_file("scan.pdf", data)).text == f"[Page 1, {MARK}]\n{layer}"


async def test_without_tesseract_a_scan_says_what_to_install_and_a_picture_is_unchecked(
    reader, without_tesseract
):
    with pytest.raises(Unreadable, match="apt-get install tesseract-ocr"):
        await reader.read_file("scan.pdf", scan(picture(PRICE)))
    mixed = await reader.read_file("mixed.pdf", drawn_pdf(PROSE, place_picture(0, 0, 612, 792)))
    reading = await reader.read_file("price.png", saved(picture(PRICE)))

    assert "apt-get install tesseract-ocr" in " ".join(map(str, mixed.notes))
    assert (reading.notes, len(reading.pictures)) == ((NotCheckedForSecrets(installed=False),), 1)


async def test_a_picture_is_unchecked_too_when_tesseract_fails(reader, monkeypatch):
    monkeypatch.setenv("ROUNDTABLE_OCR_LANGUAGES", "eng+none")

    reading = await reader.read_file("price.png", saved(picture(PRICE)))

    assert reading.notes == (NotCheckedForSecrets(installed=True),)


async def test_tesseract_ends_with_a_reading_that_is_cancelled(reader, fake_tesseract, tmp_path):
    os.mkfifo(pipe := tmp_path / "alive")
    fake_tesseract(f"exec sleep 600 > {pipe}")
    reading = asyncio.create_task(reader.read_file("price.png", saved(picture(PRICE))))

    with await asyncio.to_thread(pipe.open) as alive:
        reading.cancel()
        assert await asyncio.to_thread(alive.read) == ""  # The pipe ends when its writer does.


async def test_recognition_has_time_of_its_own(fake_tesseract):
    fake_tesseract("sleep 4.5")  # It runs twice.
    async with aclosing(Reader(time_limit_s=8)) as reader:
        assert (await reader.read_file("price.png", saved(picture(PRICE)))).pictures


def claiming(width, height):
    """A PNG whose header claims a size that its data does not have."""
    data = saved(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


REFUSED = {
    "too many pixels": (lambda: claiming(9000, 9000), "more than 52 megapixels, so crop it"),
    "far too many pixels": (lambda: claiming(90_000, 90_000), "more than 52 megapixels, so crop it"),
    "half a picture": (lambda: saved(picture(PRICE))[:900], "damaged picture"),
    "another format": (lambda: saved(picture(PRICE), "TIFF"), "save it as PNG or JPEG"),
    "too many scanned pages": (
        lambda: drawn_pdf(*[place_picture(0, 0, 612, 792)] * (MAX_SCANNED_PAGES + 1)),
        "31 scanned pages and the limit is 30, so upload only",
    ),
}


@pytest.mark.parametrize("kind", REFUSED)
async def test_a_refusal_says_what_to_do_and_comes_before_any_recognition(
    reader, kind, fake_tesseract, tmp_path
):
    fake_tesseract(f"touch {tmp_path}/ran")
    build, advice = REFUSED[kind]

    with pytest.raises(Unreadable, match=advice):
        await reader.read_file("upload", build())
    assert not (tmp_path / "ran").exists()


async def test_a_pdf_s_picture_is_taken_as_the_page_shows_it(reader):
    cover = "72 400 450 75 re f"
    data = drawn_pdf(
        PROSE + place_picture(72, 400, 450, 150) + cover, image=picture("Shown", "", "", "Covered")
    )

    reading = await reader.read_file("plan.pdf", data, pictures_only=True)

    assert (reading.text, len(reading.pictures)) == (f"[Picture 1, page 1, {MARK}]\nShown", 1)


async def test_a_deck_gives_its_pictures_as_cropped_and_none_from_hidden_slides(reader):
    deck = pptx.Presentation()
    for lines in (["Hidden"], ["Shown", "", "", "Cropped"]):
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = "Plan"
        slide.shapes.add_picture(io.BytesIO(saved(picture(*lines))), 0, 0).crop_bottom = 0.5
    deck.slides[0].element.set("show", "0")
    deck.save(data := io.BytesIO())

    whole = await reader.read_file("deck.pptx", data.getvalue())
    reading = await reader.read_file("deck.pptx", data.getvalue(), pictures_only=True)

    assert (whole.holds_pictures, whole.pictures) == (True, ())
    assert reading.text == f"[Picture 1, slide 2, {MARK}]\nShown"
    assert [opened(url).size for url in reading.pictures] == [(900, 150)]


async def test_a_picture_that_is_parked_beside_its_slide_is_not_sent(reader):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_picture(io.BytesIO(saved(picture("Parked"))), deck.slide_width, 0)
    shapes.add_picture(io.BytesIO(saved(picture("Shown"))), 0, 0)
    deck.save(data := io.BytesIO())

    reading = await reader.read_file("deck.pptx", data.getvalue(), pictures_only=True)

    assert (reading.text, len(reading.pictures)) == (f"[Picture 1, slide 1, {MARK}]\nShown", 1)


def document_with(*images, hidden=()):
    document = docx.Document()
    for image in (*images, *hidden):
        run = document.add_paragraph("Figure").add_run()
        run.add_picture(io.BytesIO(saved(image)))
        run.font.hidden = image in hidden
    document.save(data := io.BytesIO())
    return data.getvalue()


async def test_a_word_document_gives_each_visible_picture_once(reader):
    data = document_with(picture("Shown"), picture("Shown"), hidden=[picture("Hidden")])

    assert (
        await reader.read_file("plan.docx", data, pictures_only=True)
    ).text == f"[Picture 1, {MARK}]\nShown"


async def test_a_picture_in_a_hidden_row_is_not_sent(reader):
    document = docx.Document()
    rows = document.add_table(2, 1).rows
    for row, words in zip(rows, ("Hidden", "Shown"), strict=True):
        row.cells[0].paragraphs[0].add_run().add_picture(io.BytesIO(saved(picture(words))))
    rows[0]._tr.get_or_add_trPr().append(docx.oxml.OxmlElement("w:hidden"))
    document.save(data := io.BytesIO())

    reading = await reader.read_file("plan.docx", data.getvalue(), pictures_only=True)

    assert (reading.text, len(reading.pictures)) == (f"[Picture 1, {MARK}]\nShown", 1)


FILL = "<blipFill><blip r:embed='image'/></blipFill>"
CLEAR_FILL = "<blipFill><blip r:embed='image'><alphaModFix amt='0'/></blip></blipFill>"
PICTURE = f"<pic>{FILL}</pic>"
NOTE_STYLE = "<pStyle val='Note'/>"


def figure(content=PICTURE, run="", paragraph=""):
    return f"<p><pPr>{paragraph}</pPr><r><rPr>{run}</rPr><drawing>{content}</drawing></r></p>"


def in_table(table="", row=""):
    return f"<tbl><tblPr>{table}</tblPr><tr><trPr>{row}</trPr><tc>{figure()}</tc></tr></tbl>"


def pictures_in_word(body):
    styles = (
        "<style styleId='Secret'><rPr><vanish/></rPr></style>"
        "<style styleId='Note'><basedOn val='Secret'/></style>"
    )
    links = {"word/_rels/document.xml.rels": office.relationships(image="image.png")}
    return word.pictures(File(office.docx(body, links, styles=styles), Hints("plan.docx")))


HIDDEN_IN_WORD = {
    "character style": figure(run="<rStyle val='Secret'/>"),
    "paragraph style": figure(paragraph="<pStyle val='Secret'/>"),
    "inherited style": figure(paragraph=NOTE_STYLE),
    "table style": in_table(table="<tblStyle val='Secret'/>"),
    "style in a text box": figure(f"<txbxContent>{figure(paragraph=NOTE_STYLE)}</txbxContent>"),
    "deleted row": in_table(row="<del/>"),
    "cell under a merged one": f"<tbl><tr><tc/></tr><tr><tc><tcPr><vMerge/></tcPr>{figure()}</tc></tr></tbl>",
    "hidden member of a group": figure(f"<wgp><pic><nvPicPr><cNvPr hidden='1'/></nvPicPr>{FILL}</pic></wgp>"),
    "hidden shape of an older Word": figure(
        "<shape style='visibility:hidden'><imagedata r:id='image'/></shape>"
    ),
    "transparent": figure(CLEAR_FILL),
}
SHOWN_IN_WORD = {
    "style that the run undoes": figure(run="<vanish val='0'/>", paragraph="<pStyle val='Secret'/>"),
    "white type": figure(run="<color val='FFFFFF'/>"),
    "tiny type": figure(run="<sz val='2'/>"),
    "table": in_table(),
    "text box": figure(f"<txbxContent>{figure()}</txbxContent>"),
    "beside a hidden member of its group": figure(
        f"<wgp><wsp><cNvPr hidden='1'/></wsp><wsp>{FILL}</wsp></wgp>"
    ),
    "shape of an older Word": figure("<shape style='visibility:visible'><imagedata r:id='image'/></shape>"),
}


@pytest.mark.parametrize("how", HIDDEN_IN_WORD)
def test_a_picture_that_word_does_not_show_is_not_sent(how):
    assert pictures_in_word(HIDDEN_IN_WORD[how]) == []


@pytest.mark.parametrize("how", SHOWN_IN_WORD)
def test_a_picture_that_word_shows_is_sent(how):
    assert len(pictures_in_word(SHOWN_IN_WORD[how])) == 1


def placed(left, degrees=0):
    frame = f"<xfrm rot='{degrees * 60_000}'><off x='{left}' y='0'/><ext cx='10' cy='50'/></xfrm>"
    return f"<pic>{FILL}<spPr>{frame}</spPr></pic>"


@pytest.mark.parametrize(
    ("shape", "count"),
    [
        (placed(0), 1),
        (placed(110), 0),
        (placed(110, degrees=90), 1),
        (placed(130, degrees=90), 0),
        (f"<grpSp><nvGrpSpPr><cNvPr hidden='1'/></nvGrpSpPr>{placed(0)}</grpSp>", 0),
        (f"<pic>{CLEAR_FILL}</pic>", 0),
        (f"<bg><bgPr>{FILL}</bgPr></bg>", 1),
    ],
)
def test_a_slide_gives_only_the_pictures_that_its_audience_sees(shape, count):
    deck = "<sldIdLst><sldId r:id='slide'/></sldIdLst><sldSz cx='100' cy='100'/>"
    data = archive(
        {
            "ppt/presentation.xml": f"<presentation {office.NAMESPACES}>{deck}</presentation>",
            "ppt/_rels/presentation.xml.rels": office.relationships(slide="slide.xml"),
            "ppt/slide.xml": f"<sld {office.NAMESPACES}>{shape}</sld>",
            "ppt/_rels/slide.xml.rels": office.relationships(image="image.png"),
        }
    )

    assert len(slides.pictures(File(data, Hints("deck.pptx")))) == count


@pytest.mark.parametrize("hiding", ["/OC /Off BDC {} EMC", "/Clear gs {}", "0 0 1 1 re W n {}"])
async def test_nothing_is_sent_of_a_picture_that_a_pdf_hides(reader, without_tesseract, hiding):
    data = drawn_pdf(PROSE + hiding.format(place_picture(72, 400, 450, 150)), image=picture("Hidden"))

    reading = await reader.read_file("plan.pdf", data, pictures_only=True)

    assert [opened(url).convert("L").getextrema() for url in reading.pictures] == [(255, 255)]


async def test_a_document_with_too_many_pictures_is_refused(reader):
    data = document_with(*(Image.new("L", (9, 9), shade) for shade in range(MAX_PICTURES + 1)))

    with pytest.raises(Unreadable, match="at most 20 pictures"):
        await reader.read_file("plan.docx", data, pictures_only=True)
