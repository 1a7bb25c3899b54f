"""Reading one ADR: in MADR's form, in Michael Nygard's, or as plain markdown. Its words are kept as written."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

import yaml
from markdown_it import MarkdownIt

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.search.words import words_in
from bot.core.text.typed import is_blank

Part = Literal["decision", "why", "dissent", "status", "date", "deciders", "other"]

# What a section or a labelled line holds, by how its name begins. The first that fits counts.
_PARTS: list[tuple[Part, re.Pattern[str]]] = [
    ("date", re.compile(r"(decision )?date\b|decided( on)?$|datum$|fecha$|日付$|日期$")),
    ("deciders", re.compile(r"deciders?$|decision makers?$|decided by$|owners?$|authors?$")),
    ("status", re.compile(r"(decision )?status$|state$|statut$|estado$|ステータス$|状态$")),
    ("why", re.compile(r"decision drivers|context|problem|background|motivation|rationale|reason|why\b")),
    ("why", re.compile(r"justification|(positive |negative )?consequence|kontext|konsequenzen|背景|理由")),
    (
        "decision",
        re.compile(r"(the |our |final )?(decisions?|decided|resolution|conclusion)( outcome| made)?$"),
    ),
    ("decision", re.compile(r"chosen (option|solution)$|what we decided$|entscheidung$|決定|决定|决策")),
    ("dissent", re.compile(r"dissent|objections?$")),
]
_FACTS = ("status", "date", "deciders")

_MARKDOWN = MarkdownIt("commonmark")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
# As in "Status: accepted", "* **Date:** 2021-03-04" and "| Deciders | Ann |".
_LABELLED = re.compile(r"\s*(?:[-*+>]\s+|\|)?[\s*_]*(\w[\w -]{0,20}?)[\s*_]*[:：|][\s*_]*(.*?)[\s*_|]*")
_NUMBERING = re.compile(r"\[?ADR[\s_#-]*\d+\]?[\s:.)–—-]*|\d+[.):]\s+|0\d+[\s_:–—-]+", re.IGNORECASE)
_LINK = re.compile(r"\[([^\]\n]*)\]\([^)\n]*\)")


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
    facts, body = _front_matter(re.sub(r"\r\n?", "\n", text))
    opening, *sections = _sections(body)
    title, lead = facts.get("title", ""), opening.text
    if sections and _is_title(sections, has_title=bool(title)):
        title, lead = sections[0].name, f"{lead}\n\n{sections.pop(0).text}"
    lead = _take_facts(lead, facts)
    parts = _parts(sections)
    for name in _FACTS:
        facts.setdefault(name, _take_facts(parts.get(name, ""), facts))
    decision, rest = parts.get("decision", ""), _joined(lead, parts.get("other", ""))
    if not decision and any(_part_named(each.name) == "decision" for each in sections):
        raise Refusal(_("Its decision section is empty."))
    if not decision:  # In plain markdown, the text is the decision.
        decision, rest = rest, ""
    if is_blank(decision):
        raise Refusal(_("It states no decision."))
    title = title or re.sub("[-_]+", " ", file_stem)
    numbering = _NUMBERING.match(title)
    return Adr(
        title=title[numbering.end() :] or title if numbering else title,
        decision=decision,
        why=parts.get("why", ""),
        dissent=parts.get("dissent", ""),
        rest=rest,
        **{name: " ".join(_LINK.sub(r"\1", facts[name]).split()).strip("*_ ") for name in _FACTS},
    )


def _front_matter(text: str) -> tuple[dict[str, str], str]:
    """The facts in a YAML header, and the text after it."""
    if not (found := _FRONT_MATTER.match(text)):
        return {}, text
    facts: dict[str, str] = {}
    try:
        header = yaml.load(
            found[1].replace("\xa0", " "), yaml.BaseLoader
        )  # It builds only strings, lists and mappings.
    except (yaml.YAMLError, RecursionError):  # Such as an unquoted colon in a title.
        header = dict(line.split(":", 1) for line in found[1].split("\n") if ":" in line)
    if not isinstance(header, dict):
        return ({}, text) if header else ({}, text[found.end() :])
    for key, value in header.items():
        name = "title" if key.lower() == "title" else _part_named(key)
        items = [
            each.strip() for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)
        ]
        if any(items) and (name == "title" or name in _FACTS):
            facts.setdefault(name, ", ".join(items))
    return facts, text[found.end() :]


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
    return (first.level == 1 or not has_title) and (_part_named(first.name) == "other" or not others)


def _take_facts(text: str, facts: dict[str, str]) -> str:
    """Move labelled lines such as "Status: accepted" into `facts`, and return the other lines."""
    kept = []
    for line in text.split("\n"):
        found = _LABELLED.fullmatch(line) if len(line) < 300 else None
        if found and found[2] and (name := _part_named(found[1])) in _FACTS:
            facts.setdefault(name, found[2])
        else:
            kept.append(line)
    is_frame = all(line.lstrip().startswith("|") or not line.strip() for line in kept) and len(kept) <= 4
    return "" if is_frame and len(kept) < text.count("\n") + 1 else "\n".join(kept).strip()


def _parts(sections: list[_Section]) -> dict[str, str]:
    """The text of each part. A subsection belongs to its parent's part, unless its own name says otherwise."""
    parts: dict[str, str] = {}
    parents: list[tuple[int, Part]] = []
    for section in sections:
        parents = [each for each in parents if each[0] < section.level]
        part = _part_named(section.name)
        is_named = part not in ("other", "why")
        if part == "other" and parents and parents[-1][1] not in _FACTS:
            part = parents[-1][1]
        parents.append((section.level, part))
        parts[part] = _joined(parts.get(part, ""), "" if is_named else section.heading, section.text)
    return parts


def _part_named(name: str) -> Part:
    words = " ".join(word for word in words_in(name) if not word.isdigit())
    return next((part for part, pattern in _PARTS if pattern.match(words)), "other")


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
