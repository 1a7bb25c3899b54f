"""The roundtable waits when most of a file is left out, and a file with nothing left says why."""

import io
from email.message import EmailMessage

import pytest

from bot.documents.model import Unreadable
from bot.documents.notices import needs_confirmation
from tests.support.documents import PNG
from tests.support.office import docx, opendocument, read
from tests.support.spreadsheets import WRITERS, Tab, xlsx

SHORT, LONG = "Vendor report", "Acme missed its uptime target in 4 of 12 months, and paid no penalty."


def as_word(shown, hidden):
    return docx(
        f"<w:p><w:r><w:t>{shown}</w:t></w:r><w:r><w:rPr><w:vanish/></w:rPr><w:t>{hidden}</w:t></w:r></w:p>"
    )


def as_opendocument(shown, hidden):
    return opendocument("text", f"<p>{shown}</p><section display='none'><p>{hidden}</p></section>")


def as_slides(shown, hidden):
    style = "<style family='drawing-page' name='Off'><drawing-page-properties visibility='hidden'/></style>"
    return opendocument(
        "presentation", f"<page><p>{shown}</p></page><page style-name='Off'><p>{hidden}</p></page>", style
    )


def as_rtf(shown, hidden):
    return rf"{{\rtf1 {shown}{{\v {hidden}}}}}".encode()


def as_page(shown, hidden):
    return f"<html><p>{shown}</p><p hidden>{hidden}</p>".encode()


def as_columns(shown, hidden):
    return xlsx(Tab([[shown, hidden]], hidden_columns=[1]))


def mail(text, attachment):
    message = EmailMessage()
    message["From"] = "a@b.test"
    message.set_content(text)
    message.add_attachment(attachment, "application", "octet-stream", filename="a")
    return message.as_bytes()


DOCUMENTS = [as_word, as_opendocument, as_slides, as_rtf, as_page, as_columns]


@pytest.mark.parametrize("write", DOCUMENTS)
def test_the_asker_must_confirm_only_if_more_is_hidden_than_shown(write):
    assert needs_confirmation(read(write(SHORT, LONG)).notes)
    assert not needs_confirmation(read(write(LONG, SHORT)).notes)


@pytest.mark.parametrize("attachment", [as_word(SHORT, LONG * 3), bytes(5000)], ids=["hidden", "unreadable"])
def test_the_asker_must_confirm_an_email_whose_substance_is_missing_from_its_attachment(attachment):
    assert needs_confirmation(read(mail("See attached.", attachment)).notes)


def test_the_asker_must_confirm_a_page_whose_text_was_taken_for_a_menu():
    links = "<a href='/'>Products and prices</a>" * 200

    assert needs_confirmation(read(f"<html><h1>{SHORT}</h1><nav><p>{LONG * 30}".encode()).notes)
    assert read(f"<html><h1>{SHORT}</h1><nav>{links}".encode()).notes == ()


@pytest.mark.parametrize("write", DOCUMENTS)
def test_a_file_whose_text_is_all_hidden_says_so(write):
    with pytest.raises(Unreadable, match="All its text is hidden"):
        read(write("", LONG))


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_workbook_with_only_hidden_rows_says_so(write):
    with pytest.raises(Unreadable, match="All its rows are hidden"):
        read(write(Tab([["Vendor"], ["Acme"]], hidden_rows=[0, 1])))


def test_a_workbook_with_only_a_picture_says_so():
    def add_picture(book, sheet):
        sheet.insert_image(0, 0, "table.png", {"image_data": io.BytesIO(PNG)})

    with pytest.raises(Unreadable, match="pictures but no text"):
        read(xlsx(Tab([]), finish=add_picture))


def test_a_workbook_whose_only_filled_sheet_is_hidden_says_so():
    with pytest.raises(Unreadable, match=r"no text that can be read \(1 hidden sheet left out\)"):
        read(xlsx(Tab([]), Tab([["Acme"]], "Offers", hidden=True)))
