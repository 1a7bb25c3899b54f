"""The links and sources that the answers cite, for the record's References."""

import re
from dataclasses import dataclass, field

from bot.core.i18n import _
from bot.sources.models import Source
from bot.table.public_view import PublicView
from bot.text.markdown import Citation, links_in

MIN_TITLE_WORDS = 2  # One word, such as the "plan" of "plan.md", turns up in answers that cite nothing.

_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,4}$")
_SUBTITLE = re.compile(r":\s|\s[-–—|·]\s")
_IDENTIFIER = re.compile(r"(?<![A-Za-z0-9])(?:[A-Z]{2,6}|(?i:rfc|adr|pep|kep))[\s_#-]*\d+")


@dataclass
class Reference:
    title: str
    url: str  # Empty for a document that has no link.
    why: str
    seats: list[str] = field(default_factory=list)


def references(view: PublicView) -> list[Reference]:
    """Code collects them. The Host may explain an entry, but never add one."""
    table = view.table
    explanations = view.synthesis(table.synthesis).explanations if table.synthesis else {}
    why = {cited: str(explanation) for cited, explanation in explanations.items()}
    found: dict[str, Reference] = {}
    for turn, answer in view.answers:
        links = (*answer.citations, *links_in(answer.text))
        cited = [
            Reference(_title(each), each.url, why.get(each.url) or why.get(each.title, "")) for each in links
        ]
        for source in table.sources_for(turn.round):
            if _cites(answer.text, source):
                explained = (
                    text for name, text in why.items() if name == source.location or _cites(name, source)
                )
                url = source.location if source.kind == "link" else ""
                cited.append(Reference(str(source.name), url, next(explained, "")))
        for each in cited:
            entry = found.setdefault(each.url.rstrip("/") or each.title, each)
            if turn.label not in entry.seats:
                entry.seats.append(turn.label)
    return list(found.values())


def _title(link: Citation) -> str:
    title = link.title or link.url
    return _("{link} (temporary link)").format(link=title) if link.temporary else title


def _cites(text: str, source: Source) -> bool:
    """Whether a text names a source: by its name, by its title or a part of that, or as in "RFC 158"."""
    if source.english_name.casefold() in text.casefold():
        return True
    titles = [_EXTENSION.sub("", source.english_name), source.title]
    titles += [
        part for title in titles for part in (_SUBTITLE.split(title)[0], *_IDENTIFIER.findall(title)[:1])
    ]
    for title in dict.fromkeys(titles):
        words = [word.lstrip("0") or "0" for word in re.findall(r"[^\W\d_]+|\d+", title)]
        pattern = r"[\s_#:.,'’–—-]{0,3}0*".join(map(re.escape, words))
        if len(words) >= MIN_TITLE_WORDS and re.search(rf"(?i)(?<![a-z0-9]){pattern}(?![a-z0-9])", text):
            return True
    return False
