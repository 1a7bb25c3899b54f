"""Rich Text Format."""

import pytest

from bot.documents.model import Unreadable
from bot.documents.notices import needs_confirmation
from tests.support.office import notes, read

HEAD = (
    r"{\rtf1\ansi\ansicpg1252\deff0{\fonttbl{\f0 Arial;}{\f1\fcharset2{\*\panose 05}Wingdings;}"
    r"{\f2\fcharset204 Arial;}{\f3\fcharset128 Mincho;}}{\info{\title Draft}}{\*\generator Writer;}"
)


def rtf(body):
    return f"{HEAD}{body}}}".encode()


SEEN = {
    "~~90~~30 days": r"\strike 90\strike0 30 days",
    "10^6 jobs": r"10{\super 6} jobs",
    "☐ Yes ☑ No": r"{\f1\'a8} Yes {\f1\u-3842\'3f} No",
    "Köln €5 Да 日本 😀 {x}": r"K\'f6ln \u8364?5 {\f2\'c4\'e0} {\f3\'93\'fa\'96\{} \u-10179?\u-8704? \{x\}",
    "Köln 😀 typed as UTF-8": "Köln 😀 typed as UTF-8\x00",
    "[terms](https://a.test/t)": r'{\field{\*\fldinst{HYPERLINK "https://a.test/t"}}{\fldrslt{\ul terms}}}',
    "☑": r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt}}",
    "$48,000[footnote 1]\n\n[footnote 1]: Net": r"$48,000{\super\chftn{\footnote\pard\plain\chftn  Net}}",
    "Fee[comment 1]\n\n[comment 1 by Legal]: No": r"Fee{\*\atnauthor Legal}\chatn{\*\annotation No}",
    "1/(n+1)": r"{\mmath{\*\moMath{\mf{\mfPr{\mctrlPr}}{\mnum{\mr 1}}{\mden{\i\mr n+1}}}}{\mmathPict{\pict 00}}}",
    "3.2 Term\n\n- ✓ Done": r"{\listtext 3.2\tab}Term\par{\listtext\f1\'fc\tab}Done",
    "Offer\n\n[page header]: Secret": r"{\headerr\pard Secret\par}Offer",
}


@pytest.mark.parametrize("seen", SEEN)
def test_text_keeps_the_marks_that_give_it_its_meaning(seen):
    found = read(rtf(SEEN[seen]))

    assert (found.text, found.notes) == (seen, ())


async def test_tables_keep_their_merged_and_empty_cells(reader):
    data = rtf(
        r"Prices\par\trowd\clvmgf\cellx100\cellx200\cellx300\pard\intbl Acme\cell\cell 5\cell\row"
        r"\trowd\clvmrg\cellx100\cellx300\pard\intbl\cell On\par request\cell\row\pard After\par"
    )

    reading = await reader.read_file("prices.doc", data)

    assert reading.text == "Prices\n\n| Acme |  | 5 |\n| Acme | On request | On request |\n\nAfter"


def test_what_is_hidden_deleted_or_drawn_is_left_out_and_noted():
    hidden = r"{\v Our limit{\footnote is 9}{\*\do{\dptxbxtext or 8}}}"
    found = read(rtf(r"Pay {\deleted 5}{\revised 7} each month." + hidden + r"{\pict\bin3 }}}}"))

    assert found.text == "Pay 7 each month."
    assert notes(found) == ["1 picture left out", "hidden text left out", "tracked changes read as accepted"]
    assert not needs_confirmation(found.notes)


@pytest.mark.parametrize(
    "start",
    [
        "The first half ",
        r"One}\par brace too many ",
        r"One}{\b brace} too many ",
        "One} brace too many ",
        r"One}\b brace too many ",
    ],
)
def test_a_file_that_is_cut_short_is_refused_rather_than_read_in_part(start):
    with pytest.raises(Unreadable, match="damaged"):
        read(rtf(f"{start}and the second")[:-15])


@pytest.mark.parametrize(
    "junk",
    [
        b"\r\n",
        b"\x00" * 500,
        b"\r\n\x1a",
        b"\r\n\x00an older draft\\par }",
        b"\xff\xfe\x07}\x99",
        "\n-- Grüße von unterwegs".encode(),
        b"<html><style>p { color: red }</style>Warning in C:\\www\\parts.php {",
    ],
)
def test_what_follows_the_document_is_ignored(junk):
    found = read(rtf(r"Offer\par ") + junk)

    assert (found.text, found.notes) == ("Offer", ())


@pytest.mark.parametrize("gap", ["", "\r\n" * 50])
def test_a_brace_too_many_loses_no_text(gap):
    assert read(rtf(rf"Offer\par}}{gap}{{\b Terms}}") + b"\r\njunk").text == "Offer\n\nTerms"
