"""Word, slides, OpenDocument, RTF, pages and emails: any file is read or refused, and hidden text stays hidden.

Damage to a zip file's bytes would only test zipfile, so this builds sound files from the tags of each format,
nested at random and given extreme values.
"""

from random import Random

from benchmarks.fuzz_targets import text_of
from bot.documents.extraction import extract
from bot.documents.isolation import decode_outcome, encode_extract
from bot.documents.model import Hints, Unreadable
from tests.support.documents import archive
from tests.support.office import NAMESPACES, docx, opendocument, relationships

MAX_CPU_S = 5  # A small file may rightly grow to the 20 MB that a source can hold.
LONGEST = 60_000
HIDDEN = "canary"
# A parser may refuse a damaged file, but one of these shows that it stumbled over a case that it should handle.
MISTAKES = (AttributeError, IndexError, KeyError, TypeError, UnicodeError, ZeroDivisionError, OverflowError)

VALUES = [
    "",
    "0",
    "1",
    "2",
    "-1",
    "63",
    "99999999999",
    "1e9",
    "true",
    "none",
    "x",
    "F0FE",
    "D800",
    "%1%9",
    "Wingdings",
]
WORDS = ["a", "10", " ", "|", "ü", "\uf0fe", "😀", "~~", 'HYPERLINK "', "\n"]

# For each tag: the tags that it may hold, and after a semicolon its attributes.
WORD = {
    "": "p p tbl sdt", "sdt": "p tbl r", "p": "pPr r r r hyperlink oMath del ins", "ins": "r", "del": "r",
    "pPr": "pStyle numPr", "numPr": "numId ilvl", "hyperlink": "r ; r:id anchor", "rPr": "strike vertAlign sz rStyle",
    "r": "rPr t t sym fldChar instrText drawing footnoteReference ruby", "sym": "; char font", "ruby": "rt rubyBase",
    "rt": "r", "rubyBase": "r", "fldChar": "ffData ; fldCharType=begin fldCharType=end", "ffData": "checkBox ddList",
    "ddList": "result listEntry", "drawing": "txbxContent chart relIds pic", "chart": "; r:id=chart",
    "txbxContent": "p tbl", "tbl": "tr tr", "tr": "trPr tc tc", "trPr": "gridBefore hidden", "tc": "tcPr p tbl",
    "tcPr": "gridSpan vMerge hMerge", "oMath": "f sSup d r", "f": "num den", "sSup": "e sup", "d": "e",
    "e": "f sSup r", "num": "f r", "numbering": "abstractNum", "abstractNum": "lvl ; abstractNumId",
    "lvl": "start lvlText numFmt ; ilvl", "numFmt": "; val=lowerRoman val=upperLetter",
}  # fmt: skip
SLIDE = {
    "": "sp grpSp graphicFrame pic cxnSp", "grpSp": "sp grpSp", "sp": "spPr txBody txBody", "spPr": "xfrm",
    "xfrm": "off ext ; rot", "off": "; x y", "ext": "; cx cy", "txBody": "p p", "p": "pPr r r br",
    "pPr": "buAutoNum buChar ; lvl", "buAutoNum": "; startAt type=romanLcPeriod", "buChar": "; char", "r": "rPr t",
    "rPr": "latin ; strike baseline sz", "latin": "; typeface", "graphicFrame": "graphic", "graphic": "graphicData",
    "graphicData": "tbl chart", "chart": "; r:id=chart", "tbl": "tr", "tr": "tc", "tc": "txBody ; hMerge vMerge",
}  # fmt: skip
CHART = {
    "": "ser", "ser": "tx cat val xVal", "tx": "v", "cat": "lvl pt formatCode", "xVal": "pt", "val": "pt formatCode",
    "lvl": "pt", "pt": "v ; idx",
}  # fmt: skip
OPENDOCUMENT = {
    "": "p h list table section page", "page": "frame notes", "notes": "frame", "section": "p table ; display",
    "p": "span a s note annotation frame control", "h": "span ; outline-level", "span": "span s ; style-name",
    "a": "span ; href", "note": "note-citation note-body", "note-body": "p", "annotation": "p",
    "frame": "text-box image object ; class", "text-box": "p list", "object": "; href", "list": "list-item",
    "list-item": "p h list ; start-value", "table": "table-row", "table-row": "table-cell ; number-rows-repeated",
    "table-cell": "p table ; number-columns-spanned number-rows-spanned number-columns-repeated",
}  # fmt: skip
RTF = [
    *"{}{}",
    *(
        f"\\{word} "
        for word in [
            "par",
            "cell",
            "row",
            "trowd",
            "intbl",
            "pard",
            "clvmrg",
            "clmrg",
            "cellx9",
            "cellx-9",
            "strike",
            "super",
        ]
    ),
    *(
        f"{{\\{group} "
        for group in [
            "field",
            "footnote",
            "pict",
            "listtext",
            "mmath",
            "mf",
            "mr",
            "header",
            "upr",
            "shp",
            "fonttbl",
        ]
    ),
    *[
        "{\\*\\fldinst HYPERLINK ",
        "\\u-10179?",
        "\\u99999 ",
        "\\uc9 ",
        "\\'ff",
        "\\'",
        "\\bin9 ",
        "\\f1 ",
        "a",
        "\\",
    ],
    *["\\ansicpg1200 ", "\\ansicpg932 ", "\\fcharset128 ", "a\\cell ", "\\row "],
]
PAGE = [
    *(
        f"<{tag}>"
        for tag in [
            "p",
            "b",
            "s",
            "sup",
            "table",
            "tr",
            "td",
            "/td",
            "/table",
            "ol",
            "li",
            "svg",
            "text",
            "math",
            "mfrac",
            "select",
            "blockquote",
            "nav",
        ]
    ),
    *[
        "<td colspan=99 rowspan=99>",
        "<img src=a>",
        "<i class=fa-x></i>",
        "<a href=/a.pdf>",
        "<input value='&#1;'>",
    ],
    *[
        "<style>",
        "</style>",
        "p b{",
        "}",
        "display:none;",
        "content:'\\1';",
        "@media ",
        ":has(b)",
        ":not(",
        "a",
        "&#1;",
    ],
    *["<p style='text-decoration:line-through'>", "<font face=Symbol color=#fff>", "<b style='font-size:0'>"],
]
MAIL = [
    *[
        "\n",
        "\n\n",
        "--b\n",
        "--b--\n",
        "To: ",
        "Date: ",
        "<",
        "@",
        '"',
        "(",
        "=?utf-8?q?=FF?=",
        "=?x?b?",
        "a",
        "é",
        ";",
    ],
    *(
        f"Content-Type: {kind}\n"
        for kind in ("multipart/mixed; boundary=b", "message/rfc822", "text/html", "a/b; name*")
    ),
    *[
        "Content-Transfer-Encoding: base64\n",
        "Content-Disposition: attachment; filename=é\n",
        "; charset=idna",
    ],
]


def generate(random: Random) -> bytes:
    return random.choice([_word, _slides, _opendocument, _rtf, _page, _mail])(random)


def check(given: bytes) -> None:
    try:
        found = decode_outcome(encode_extract(extract(given, Hints("upload"))))
    except Unreadable as refusal:
        if isinstance(refusal.__cause__, MISTAKES):
            raise refusal.__cause__ from None
        return
    assert HIDDEN not in found.text or not given.startswith(b"PK")


def _xml(random: Random, grammar: dict[str, str], tag: str = "", depth: int = 0) -> str:
    """What a tag holds. Now and then a tag holds only itself, many levels deep, or one child many times."""
    children = grammar.get(tag, "").partition(";")[0].split()
    if not children or depth > 7:
        return "".join(random.choices(WORDS + VALUES, k=2))
    parts = []
    for child in random.choices(children, k=random.randint(1, 3)):
        names = grammar.get(child, "").partition(";")[2].split() or ["val"]
        given = dict(name.partition("=")[::2] for name in random.sample(names, random.randint(1, len(names))))
        attributes = " ".join(f"{name}='{value or random.choice(VALUES)}'" for name, value in given.items())
        parts.append(f"<{child} {attributes}>{_xml(random, grammar, child, depth + 1)}</{child}>")
    return parts[0] * (LONGEST // len(parts[0]) or 1) if random.random() < 0.001 else "".join(parts)


def _chart(random: Random, folder: str, owner: str) -> dict[str, str]:
    return {
        f"{folder}/_rels/{owner}.rels": relationships(chart="/chart.xml"),
        "chart.xml": f"<space><chart><plotArea><bar>{_xml(random, CHART)}</bar></plotArea></chart></space>",
    }


def _word(random: Random) -> bytes:
    hidden = f"<r><rPr><vanish/></rPr><t>{HIDDEN}</t></r>"
    lists = _xml(random, WORD, "numbering") + "<num numId='1'><abstractNumId val='1'/></num>"
    body = _xml(random, WORD).replace("</r>", f"</r>{hidden}", 3)
    return docx(body, _chart(random, "word", "document.xml"), numbering=lists)


def _slides(random: Random) -> bytes:
    listed = "<sldSz cx='9' cy='9'/><sldIdLst><sldId r:id='slide'/></sldIdLst>"
    hidden = f"<sp><nv><cNvPr hidden='1'/></nv><txBody><p><r><t>{HIDDEN}</t></r></p></txBody></sp>"
    parts = {
        "ppt/presentation.xml": f"<presentation {NAMESPACES}>{listed}</presentation>",
        "ppt/_rels/presentation.xml.rels": relationships(slide="1.xml"),
        "ppt/1.xml": f"<sld {NAMESPACES}>{_xml(random, SLIDE).replace('</sp>', f'</sp>{hidden}', 3)}</sld>",
    }
    return archive(parts | _chart(random, "ppt", "1.xml"))


def _opendocument(random: Random) -> bytes:
    style = "<style family='text' name='Secret'><text-properties display='none'/></style>"
    body = _xml(random, OPENDOCUMENT).replace("</p>", f"<span style-name='Secret'>{HIDDEN}</span></p>", 3)
    return opendocument(random.choice(["text", "presentation"]), body, style)


def _rtf(random: Random) -> bytes:
    body = text_of(random, RTF, LONGEST)
    return f"{{\\rtf1 {body} {'}' * (body.count('{') + 1)}".encode()


def _page(random: Random) -> bytes:
    return f"<html>{text_of(random, PAGE, LONGEST)}".encode()


def _mail(random: Random) -> bytes:
    return f"From: a@b.test\nMIME-Version: 1.0\n{text_of(random, MAIL, LONGEST)}".encode()
