"""Reading one ADR: in MADR's form, in Michael Nygard's, or as plain markdown. Its words are kept as written."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import yaml
from markdown_it import MarkdownIt

from bot.archive.adr_import.dates import date_in
from bot.archive.adr_import.facts import FACTS, Facts, Part, part_named
from bot.core.domain.adr_status import names_successor, status_of
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.text.typed import is_blank

MAX_FACT_CHARS = 200

_MARKDOWN = MarkdownIt("commonmark")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_NUMBERING = re.compile(r"\[?ADR[\s_#-]*\d+\]?[\s:.)–—-]*|\d+[.):]\s+|0\d+[\s_:–—-]+", re.IGNORECASE)
_STATUS_IN_TITLE = re.compile(r"[(\[]([^()\[\]]+)[)\]]")  # As in "Use Go (superseded)".


@dataclass(frozen=True)
class Adr:
    """The parts of an ADR. Any but the title and the decision may be empty."""

    title: str
    decision: str
    why: str  # Its context, reasons and consequences, under their own headings.
    dissent: str
    rest: str  # Whatever else it says, such as the options that lost.
    status: str
    date: str
    deciders: str


class _Section(NamedTuple):
    level: int  # 0 for what stands before any heading.
    name: str
    heading: str  # As it was written.
    text: str


def parse_adr(text: str, file_stem: str) -> Adr:
    """Raises a `Refusal` that says what is wrong with the text."""
    facts = Facts()
    title, body = _front_matter(re.sub(r"\r\n?", "\n", text), facts)
    opening, *sections = _sections(body)
    lead = opening.text
    if sections and _is_title(sections, has_title=bool(title)):
        title, lead = sections[0].name, f"{lead}\n\n{sections.pop(0).text}"
    lead = facts.take_from(lead)
    parts = _parts(sections, facts)
    for remark in _STATUS_IN_TITLE.findall(title):
        if (" " not in remark or names_successor(remark)) and status_of(remark) != "unknown":
            facts.add("status", remark)
    decision, rest = parts.get("decision", ""), _joined(lead, parts.get("other", ""))
    if not decision and any(part_named(each.name) == "decision" for each in sections):
        raise Refusal(_("Its decision section is empty."))
    why = parts.get("why", "")
    if not decision and rest:  # In plain markdown, the text is the decision.
        decision, rest = rest, ""
    elif not decision:
        decision, why = why, ""
    if is_blank(decision):
        raise Refusal(_("It states no decision."))
    title = title or re.sub("[-_]+", " ", file_stem)
    numbering = _NUMBERING.match(title)
    return Adr(
        title=title[numbering.end() :] or title if numbering else title,
        decision=decision,
        why=why,
        dissent=parts.get("dissent", ""),
        rest=_joined(*facts.others, rest),
        status=facts.status,
        date=facts.first("date"),
        deciders=facts.first("deciders"),
    )


def _front_matter(text: str, facts: Facts) -> tuple[str, str]:
    """Add the facts of a YAML header. Returns its title, and the text after it."""
    if not (found := _FRONT_MATTER.match(text)):
        return "", text
    try:
        header = yaml.load(
            found[1].replace("\xa0", " "), yaml.BaseLoader
        )  # It builds only strings, lists and mappings.
    except (yaml.YAMLError, RecursionError):  # Such as an unquoted colon in a title.
        header = dict(line.split(":", 1) for line in found[1].split("\n") if ":" in line)
    if not isinstance(header, dict):
        return "", text if header else text[found.end() :]
    title = ""
    for key, value in header.items():
        items = value if isinstance(value, list) else [value]
        joined = ", ".join(each.strip() for each in items if isinstance(each, str))
        if key.lower() == "title":
            title = joined
        else:
            facts.add(key, joined)
    return title, text[found.end() :]


def _sections(body: str) -> list[_Section]:
    """The text before the first heading, and then each heading with the text up to the next. Comments are left out."""
    # Word processors put no-break spaces where markdown needs plain ones, as after a heading's signs.
    tokens, lines = _MARKDOWN.parse(body.replace("\xa0", " ")), body.split("\n")
    headings = [(0, "", 0, 0)]
    for number, token in enumerate(tokens):
        if token.map and token.type == "heading_open" and token.level == 0:
            children = tokens[number + 1].children or ()
            name = "".join(each.content or " " * each.type.endswith("break") for each in children)
            headings.append((int(token.tag[1]), name.strip(), token.map[0], token.map[1]))
        elif (
            token.map
            and token.type == "html_block"
            and re.fullmatch(r"\s*<!--.*-->\s*", token.content, re.DOTALL)
        ):
            lines[token.map[0] : token.map[1]] = [""] * (token.map[1] - token.map[0])
    ends = [*(heading[2] for heading in headings[1:]), len(lines)]
    return [
        _Section(level, name, "\n".join(lines[start:below]), "\n".join(lines[below:end]).strip())
        for (level, name, start, below), end in zip(headings, ends, strict=True)
    ]


def _is_title(sections: list[_Section], *, has_title: bool) -> bool:
    """A title may begin like a section's name, as "Context propagation" does. It then stands above all the others."""
    first, *others = sections
    if others and all(first.level < each.level for each in others):
        return True
    return (first.level == 1 or not has_title) and (part_named(first.name) == "other" or not others)


def _parts(sections: list[_Section], facts: Facts) -> dict[str, str]:
    """The text of each part. A subsection belongs to its parent's part, unless its own name says otherwise."""
    parts: dict[str, str] = {}
    parents: list[tuple[int, Part]] = []
    for level, name, heading, text in sections:
        parents = [each for each in parents if each[0] < level]
        part = part_named(name)
        is_inside_another = bool(parents) and parents[-1][1] not in ("status", "metadata")
        if part in FACTS and not _states_a_fact(part, text, is_inside_another=is_inside_another):
            part = "other"
        if not is_inside_another and re.search(r"[:：]\s*\S", name) and not facts.take_from(name):
            part, heading = "other", ""  # The heading itself was the fact, as in "## Status: accepted".
        if part == "other" and parents and parents[-1][1] not in FACTS:
            part = parents[-1][1]
        elif part in ("decision", "dissent"):
            heading = ""
        parents.append((level, part))
        if part in FACTS:
            facts.add(part, facts.take_from(text))
        elif part == "metadata":
            if left := facts.take_from(text):
                facts.others.append(_joined(heading, left))
        else:
            parts[part] = _joined(parts.get(part, ""), heading, text)
    return parts


def _states_a_fact(part: Part, text: str, *, is_inside_another: bool) -> bool:
    """A section that is called "State" or "Data" may as well be about the design."""
    if part == "date":
        return len(text) <= MAX_FACT_CHARS and (date_in(text) is not None or len(text.split()) <= 3)
    if part == "status" and status_of(text.partition("\n")[0]) != "unknown":
        return True
    return len(text) <= MAX_FACT_CHARS and not is_inside_another


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
