"""A PowerPoint deck, slide by slide, with its speaker notes and comments.

This walks the XML itself, because python-pptx passes over equations, SmartArt and comments.
"""

from collections.abc import Iterator
from zipfile import ZipFile

from bot.documents.formats.slides.shapes import Shapes
from bot.documents.model import Extract, Omissions, Unreadable
from bot.documents.notices import OnlyPictures
from bot.documents.office.package import XmlPart, attribute, is_on, whole_number


def read_deck(archive: ZipFile) -> Extract:
    deck = XmlPart(archive, "ppt/presentation.xml")
    width, height = (whole_number(attribute(deck.root, "sldSz", side)) for side in ("cx", "cy"))
    author_lists = (*deck.related("commentAuthors"), *deck.related("authors"))
    authors = {author.get("id", ""): author.get("name", "") for part in author_lists for author in part.root}
    omissions = Omissions()
    slides = []
    for number, entry in enumerate(deck.root.iterfind("sldIdLst/sldId"), 1):
        slide = deck.follow(entry.get("r:id"))
        if slide.root.tag != "sld":
            raise ValueError(f"Slide {number} is missing.")
        if not is_on(slide.root.get("show", "1")):
            omissions.parts["hidden slide"] += 1
            continue
        blocks = Shapes(slide, omissions, (width, height)).blocks()
        if blocks := [*blocks, *_speaker_notes(slide, omissions), *_comments(slide, authors)]:
            slides.append(f"[Slide {number}]\n" + "\n\n".join(blocks))
    if omissions.parts["picture"] and not slides:
        raise Unreadable(OnlyPictures())
    return Extract("\n\n".join(slides), omissions.notes())


def _speaker_notes(slide: XmlPart, omissions: Omissions) -> Iterator[str]:
    for page in slide.related("notesSlide"):
        if text := "\n".join(Shapes(page, omissions).blocks()):
            yield f"[speaker notes]: {text}"


def _comments(slide: XmlPart, authors: dict[str, str]) -> Iterator[str]:
    """Older comments hold plain text. Newer ones hold paragraphs, and replies."""
    for part in slide.related("comments"):
        for comment in (each for each in part.root.iter() if each.tag in {"cm", "reply"}):
            paragraphs = ("".join(each.itertext()) for each in comment.iterfind("txBody/p"))
            if text := comment.findtext("text") or " ".join(paragraphs):
                author = authors.get(comment.get("authorId", ""))
                yield f"[comment by {author}]: {text}" if author else f"[comment]: {text}"
