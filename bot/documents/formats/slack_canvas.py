"""A Slack canvas. Slack gives it as HTML in which every list is a <ul>, whatever it looks like."""

from bot.documents import notation
from bot.documents.file import File
from bot.documents.model import Extract, Omissions
from bot.documents.registry import FileReader

MEDIA_TYPE = "application/vnd.slack-docs"

_NUMBERED, _CHECKLIST = "6", "7"  # Values of `data-section-style`.


def _read(file: File) -> Extract:
    from lxml import html

    from bot.documents.formats.page.content import read_fragment, read_page

    source = file.decode().text
    root = html.document_fromstring(f"<html>{source}")
    if root.find(".//form") is not None or root.find(".//title") is not None:
        read_page(source, "")  # A canvas has neither. This raises if it is Slack's sign-in page.
    for each in root.xpath(f"//*[@data-section-style='{_NUMBERED}']//ul"):
        each.tag = "ol"
    for item in root.xpath(f"//*[@data-section-style='{_CHECKLIST}']//li"):
        item.text = f"{notation.tick('checked' in item.classes)} {item.text or ''}"
    for link in root.iter("lnk"):
        link.tag = "a"
    for emoji in root.xpath("//img[@data-is-slack]"):  # Its name follows as text.
        emoji.drop_tag()
    omissions = Omissions()
    omissions.parts["attached file"] += len(root.find_class("embedded-file"))
    return Extract(read_fragment(html.tostring(root, encoding="unicode"), omissions), omissions.notes())


READER = FileReader(lambda file: file.hints.media_type == MEDIA_TYPE, _read)
