"""PDF, Word and Excel files."""

from datetime import date, datetime, timedelta

import pytest

from bot.documents.model import MAX_BYTES, Unreadable
from tests.support.documents import PNG, SCAN, archive, excel, members, pdf, word
from tests.support.office import notes


def run(text):
    return f"<w:r><w:t xml:space='preserve'>{text}</w:t></w:r>"


async def test_a_pdf_is_read_by_page_and_says_which_share_was_scanned(reader):
    reading = await reader.read_file("plan", pdf("Costs: 5 €\n(net)", SCAN, "Risks"))

    assert reading.text == "[Page 1]\nCosts: 5 €\n(net)\n\n[Page 3]\nRisks"
    assert notes(reading) == ["1 of 3 pages holds no text", "1 picture left out"]


async def test_a_pdf_admits_its_attachment(reader):
    reading = await reader.read_file("order.pdf", pdf("Order", attachment=b"terms"))

    assert reading.text == "[Page 1]\nOrder"
    assert notes(reading) == ["1 attached file left out"]


async def test_a_pdf_that_opens_without_a_password_is_read(reader):
    assert "No printing" in (await reader.read_file("plan.pdf", pdf("No printing", password=""))).text


async def test_a_word_document_keeps_its_order(reader):
    table = [["Option", "Cost"], ["Move", ""], ["Stay", "9"]]
    data = word(("Heading 1", "Plan"), "Before.", table, ("List Bullet", "After."), PNG)

    reading = await reader.read_file("plan.docx", data)

    assert reading.text == "# Plan\n\nBefore.\n\n| Option | Cost |\n| Move |  |\n| Stay | 9 |\n\n- After."
    assert notes(reading) == ["1 picture left out"]


async def test_word_text_outside_plain_paragraphs_is_not_lost(reader):
    box = f"<w:txbxContent><w:p>{run('Draft')}</w:p></w:txbxContent>"
    data = word(
        f"<w:p>{run('Pay ')}<w:del><w:r><w:delText>5</w:delText></w:r></w:del><w:ins>{run('7')}</w:ins>"
        "<w:r><w:footnoteReference w:id='2'/></w:r></w:p>",
        f"<w:sdt><w:sdtContent><w:p>{run('In a control')}</w:p></w:sdtContent></w:sdt>",
        f"<w:p><w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
        "</mc:AlternateContent></w:r></w:p>",
        parts={
            "footnotes": f"<w:footnote w:id='2'><w:p>{run('Before tax')}</w:p></w:footnote>",
            "comments": f"<w:comment w:id='0' w:author='Legal'><w:p>{run('Too high')}</w:p></w:comment>",
            "header1": f"<w:p>{run('Confidential')}</w:p>",
        },
    )

    reading = await reader.read_file("contract.docx", data)

    assert reading.text.split("\n\n") == [
        "Pay 7[footnote 2]",
        "In a control",
        "[text box: Draft]",
        "[footnote 2]: Before tax",
        "[comment 0 by Legal]: Too high",
        "[page header]: Confidential",
    ]
    assert notes(reading) == ["tracked changes read as accepted"]


async def test_word_clauses_keep_their_numbers(reader):
    levels = "".join(
        f"<w:lvl w:ilvl='{depth}'><w:numFmt w:val='{style}'/><w:lvlText w:val='{label}'/></w:lvl>"
        for depth, (style, label) in enumerate(
            [("decimal", "%1."), ("lowerLetter", "%1(%2)"), ("upperRoman", "%3)")]
        )
    )
    numbering = (
        f"<w:abstractNum w:abstractNumId='0'>{levels}</w:abstractNum>"
        "<w:num w:numId='1'><w:abstractNumId w:val='0'/></w:num>"
    )
    clause = "<w:p><w:pPr><w:numPr><w:ilvl w:val='{}'/><w:numId w:val='1'/></w:numPr></w:pPr>{}</w:p>"
    clauses = [clause.format(depth, run("Term")) for depth in (0, 1, 1, 2, 2, 0, 1)]

    reading = await reader.read_file("contract.docx", word(*clauses, parts={"numbering": numbering}))

    assert reading.text.split()[::2] == ["1.", "1(a)", "1(b)", "I)", "II)", "2.", "2(a)"]


async def test_a_workbook_is_read_as_its_cells_show(reader):
    budget = [
        ["Budget 2027"],
        [],
        [None, "Item", "Due", "Share", "Cost"],
        [None, (42, "00000"), date(2027, 3, 1), (0.075, "0.0%"), (1200.5, '#,##0.00 "€"')],
        [None, "Two\nlines", datetime(2027, 3, 1, 9, 30), None, (0.1 + 0.2, "[$$-409]0.00")],
        [None, True, timedelta(hours=26), (5, '0"%"'), "=SUM(E4:E5)"],
    ]
    data = excel({"Budget": budget, "Empty": [], "Risks": [["Late"]], "Pay": [["Secret"]]}, hidden=["Pay"])

    reading = await reader.read_file("budget.xlsx", data)

    assert reading.text.split("\n") == [
        "## Sheet: Budget",
        "",
        "Budget 2027",
        "| Item | Due | Share | Cost |",
        "| 00042 | 2027-03-01 | 7.5% | 1200.5 € |",
        "| Two lines | 2027-03-01 09:30:00 |  | 0.3 $ |",
        "| TRUE | 26:00:00 | 5 % | =SUM(E4:E5) |",
        *["", "## Sheet: Risks", "", "| Late |"],
    ]
    assert notes(reading) == ["1 hidden sheet left out", "1 formula with no saved result shown as written"]


async def test_saved_results_are_used_and_a_wrong_declared_size_is_not(reader):
    parts = members(excel({"Sums": [[2, 3], ["=A1+B1", "end"]]}))
    sheet = parts["xl/worksheets/sheet1.xml"].replace(b"<v></v>", b"<v>5</v>").replace(b"A1:B2", b"A1")

    reading = await reader.read_file("sums.xlsx", archive(parts | {"xl/worksheets/sheet1.xml": sheet}))

    assert (reading.text, notes(reading)) == ("## Sheet: Sums\n\n| 2 | 3 |\n| 5 | end |", [])


UNREADABLE = {
    "scan": (lambda: pdf(SCAN, SCAN), "no text could be found"),
    "stamped scan": (lambda: pdf(SCAN, stamp="Scanned with a phone"), "no text could be found"),
    "unmapped font": (lambda: pdf("\x01\x02\x03\x04\x05\x06"), "no text could be found"),
    "locked pdf": (lambda: pdf("Plan", password="sesame"), "encrypted"),
    "half a pdf": (lambda: pdf("Plan")[:300], "damaged"),
    "half a docx": (lambda: word("Plan")[:3000], "damaged"),
    "docx of pictures": (lambda: word(PNG), "pictures but no text"),
    "huge docx": (lambda: word("Plan", parts={"comments": " " * MAX_BYTES}), "more than 20 MB"),
    "empty xlsx": (lambda: excel({"Sheet": []}), "empty"),
}


@pytest.mark.parametrize("kind", UNREADABLE)
async def test_a_document_without_readable_text_says_why(reader, kind):
    build, reason = UNREADABLE[kind]
    with pytest.raises(Unreadable, match=reason):
        await reader.read_file("upload", build())
