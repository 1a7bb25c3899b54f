"""Reading one ADR: in MADR's form, in Michael Nygard's, or as plain markdown. Its words are kept as written."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from itertools import groupby, zip_longest
from typing import Literal, NamedTuple

import yaml
from babel.dates import get_month_names
from markdown_it import MarkdownIt

from bot.core.errors import Refusal
from bot.core.i18n import _, catalogue_locales
from bot.decisions.adr_status import names_successor, status_of, statuses_in
from bot.documents.model import Omissions
from bot.text.typed import is_blank
from bot.text.words import fold, words_in

_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})\s?[-/.年]\s?(\d{1,2})\s?[-/.月]\s?(\d{1,2})(?!\d)")
_YEAR_LAST = re.compile(r"(?<!\d)(\d{1,2})([-/.])(\d{1,2})\2(\d{4})(?!\d)")
_COMPACT = re.compile(r"(?<!\d)((?:19|20)\d\d)(\d\d)(\d\d)(?!\d)")
_DAY, _MONTH = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er|o|\.)?", r"(?P<month>[a-z]{3,})\.?"
_GAP = r"[\s,/-]+(?:(?:de|of) )?"
_NAMED = [re.compile(rf"\b{a}{_GAP}{b}{_GAP}(?P<year>\d{{4}})") for a, b in ((_DAY, _MONTH), (_MONTH, _DAY))]

FACTS = ("status", "date", "deciders")
MAX_LINE_CHARS = 500  # A longer line is prose.
MAX_FACT_CHARS = 200

_LABELLED = re.compile(r"[\s*_]*(\w[\w ()-]{0,24}?)[\s*_]*[:：](?!//)[\s*_]*(.*)")
_LINE_START = re.compile(r"\s*(?:[-*+>]\s+)*")
_SEPARATOR = re.compile(r"[|｜·•]|<br ?/?>|\s(?=\*\*[^*]+(?:[:：]\*\*|\*\*\s?[:：]))")
_NEXT_LABEL = re.compile(r"[\s,;/，、–—-]+(\w+)\s?[:：]")
_DELIMITER_ROW = re.compile(r"[\s|:]*-[\s|:-]*")
_HTML_GRID = re.compile(r"^<table\b(?:(?!<table).)*?</table>", re.I | re.M | re.S)
_NOTHING = re.compile(r"\W*(n/?a|none|tbd|no|keine?|aucune?|ningun[oa]|nenhuma?)?\W*", re.IGNORECASE)
_LINK = re.compile(r"\[([^\]\n]*)\]\([^)\n]*\)")

_MARKDOWN = MarkdownIt("commonmark")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_COMMENT = re.compile(r"\s*<!--.*-->\s*", re.DOTALL)
_NUMBERING = re.compile(r"\[?ADR[\s_#-]*\d+\]?[\s:.)–—-]*|\d+[.):]\s+|0\d+[\s_:–—-]+", re.IGNORECASE)
_STATUS_IN_TITLE = re.compile(r"[(\[]([^()\[\]]+)[)\]]")  # As in "Use Go (superseded)".


def date_in(text: str) -> date | None:
    """None if the text holds no date, or one such as 03/04/2021, which has two readings and is never guessed."""
    with suppress(ValueError):
        if found := _YEAR_FIRST.search(text) or _COMPACT.search(text):
            return date(*map(int, found.groups()))
        if found := _YEAR_LAST.search(text):
            first, second, year = int(found[1]), int(found[3]), int(found[4])
            if found[2] == "." or first > 12 or first == second:  # Dots are used only with the day first.
                return date(year, second, first)
            return date(year, first, second) if second > 12 else None
        for found in filter(None, (pattern.search(fold(text)) for pattern in _NAMED)):
            months = {number for name, number in _months() if name.startswith(found["month"])}
            if len(months) == 1:
                return date(int(found["year"]), months.pop(), int(found["day"]))
    return None


@cache
def _months() -> list[tuple[str, int]]:
    return [
        (fold(name), number)
        for locale in ("en", *catalogue_locales())
        for number, name in get_month_names(locale=locale).items()
    ]


Part = Literal["decision", "why", "dissent", "status", "date", "deciders", "metadata", "other"]

# What a section or a label holds, by how its folded name begins. The first that fits counts.
_NAMES: dict[Part, str] = {
    "date": (
        r"(decision )?date\b|(decided|created)( on| at)?$|(entscheidungs)?datum$|fecha\b|data( da decisao)?$"
        r"|日付$|(決定|作成)日$|(决策|决定|创建)?日期$"
    ),
    "deciders": (
        r"(deciders?|decision makers?|decided by|owners?|authors?|entscheider|decideurs?|auteurs?|decisores"
        r"|autor(en|es)?)( s| es)?$|(決定|作成|决策)者$|决策人$|作者$"
    ),
    "status": (
        r"(decision |adr |current )?(status|state)$|(statut|etat|estado|estatus|situacao|zustand)$"
        r"|ステータス$|状態$|状态$"
    ),
    "metadata": (
        r"(meta ?data|metadaten|metadonnees|metadatos|metadados|(document )?(info|information|control))$"
        r"|(release|revision|change|document|version|update) history$|changelog$|メタデータ$|元数据$"
    ),
    "why": (
        r"decision drivers|context|problem|background|motivation|rationale|reason|why\b|justification"
        r"|(positive |negative )?consequenc|consecuencia|kontext|konsequenzen|begrundung"
        r"|justificacion|justificativa|背景|理由|コンテキスト|上下文|后果|影[響响]"
    ),
    "decision": (
        r"(the |our |final )?(decisions?|decided|resolution|conclusion)( outcome| made)?$"
        r"|chosen (option|solution)$|what we decided$|(ergebnis der )?entscheidung$|beschluss$"
        r"|(resultado (de la|da) )?(decision|decisao)( retenue| prise| tomada| adop?tada)?$|決定|决定|决策"
    ),
    "dissent": r"dissent|objections?$",
}


def part_named(name: str) -> Part:
    words = " ".join(word for word in words_in(name) if not word.isdigit())
    return next((part for part, pattern in _NAMES.items() if re.match(pattern, words)), "other")


@dataclass
class Facts:
    """What an ADR says about itself, collected from wherever it says it."""

    values: dict[str, list[str]] = field(default_factory=lambda: {name: [] for name in FACTS})
    others: list[str] = field(default_factory=list)  # What stood beside the facts, such as tags and tickets.

    @property
    def status(self) -> str:
        """All that it says, since a later "Superseded by" overrules an earlier "Accepted"."""
        return "; ".join({each.casefold(): each for each in self.values["status"]}.values())

    def first(self, name: Part) -> str:
        return next(iter(self.values[name]), "")

    def add(self, label: str, text: str) -> bool:
        """Keep a labelled value, if it is one of the facts."""
        value = " ".join(_LINK.sub(r"\1", text).replace("**", "").split()).strip("*_` ")
        if (name := part_named(label)) in FACTS:
            self.values[name] += [value] if value else []
        elif not names_successor(label):
            return False
        elif not _NOTHING.fullmatch(value):
            self.values["status"].append(f"{label.strip('*_: ')} {value}")
        return True

    def take_from(self, text: str) -> str:
        """Take the facts out of a text's tables and labelled lines, and return what is left."""
        text = _HTML_GRID.sub(self._take_html_grid, text)
        kept: list[str] = []
        for has_cells, group in groupby(_with_values_beside_labels(text), lambda line: "|" in line):
            lines = list(group)
            if not (has_cells and _is_grid(lines)):
                kept += [line for line in lines if not self._take_line(line)]
            elif not self._take_grid(lines, opens_text=not "".join(kept).strip()):
                kept += lines
        return re.sub(r"\A(\s*[-*_]{3,}\s*\n)+|\A\s*[-*_]{3,}\s*\Z", "", "\n".join(kept)).strip()

    def _take_line(self, line: str) -> bool:
        if len(line) > MAX_LINE_CHARS:
            return False
        pairs = _pairs_in(line)
        # "Data" is a date in Portuguese, and opens a sentence about the design in English.
        labels = (label for label, value in pairs if label.lower() != "data" or re.search(r"\d{4}", value))
        if any(map(_is_fact, labels)):
            self._take_pairs(pairs)
        elif names_successor(line):
            self.add("status", _LINE_START.sub("", line, 1))
        else:
            return False
        return True

    def _take_html_grid(self, found: re.Match[str]) -> str:
        from bot.documents.web_page import read_fragment  # A command starts without an HTML parser.

        lines = read_fragment(found[0], Omissions()).split("\n")
        opens_text = not found.string[: found.start()].strip()
        return "" if _is_grid(lines) and self._take_grid(lines, opens_text=opens_text) else found[0]

    def _take_grid(self, lines: list[str], *, opens_text: bool) -> bool:
        rows = [_cells(line) for line in lines if not _DELIMITER_ROW.fullmatch(line)]
        if not rows:
            return False
        header, *body = rows
        if not _has_labels_on_top(header, body):
            if not any(_is_fact(row[0]) for row in rows):
                return False
            if len(lines) > 1 and _DELIMITER_ROW.fullmatch(lines[1]) and not _is_fact(header[0]):
                rows = body  # Its header only says "Metadata" and "Value", or the like.
            for row in rows:
                self._take_pairs(list(zip_longest(row[::2], row[1::2], fillvalue="")))
        elif len(body) == 1 and (opens_text or "status" in map(part_named, header)):
            self._take_pairs(list(zip_longest(header, body[0], fillvalue="")))
        elif opens_text:  # It lists the revisions, each with a date and perhaps a status of its own.
            self.others.append("\n".join(lines))
            for row in body:
                for label, value in zip(header, row, strict=False):
                    if part_named(label) == "status":
                        self.add(label, value)
        else:
            return False
        return True

    def _take_pairs(self, pairs: list[tuple[str, str]]) -> None:
        for label, value in pairs:
            if not self.add(label, value) and value:
                self.others.append(f"{label.strip('*_: ')}: {value}" if label else value)


def _is_fact(label: str) -> bool:
    return part_named(label) in FACTS or (names_successor(label) and len(words_in(label)) == 2)


def _is_grid(lines: list[str]) -> bool:
    """A line such as "| Status: accepted | Date: 2021-03-04 |" is none, since each cell has its own label."""
    pairs = (pair for line in lines for pair in _pairs_in(line[:MAX_LINE_CHARS], joins=False))
    if any(_is_fact(label) and value for label, value in pairs):
        return False
    return any(map(_DELIMITER_ROW.fullmatch, lines)) or all(line.lstrip().startswith("|") for line in lines)


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip().removeprefix("|").removesuffix("|"))]


def _has_labels_on_top(header: list[str], body: list[list[str]]) -> bool:
    """Otherwise each label stands to the left of its value."""
    holds_a_value = any(date_in(cell) or statuses_in(cell) for cell in header[1:] if not _is_fact(cell))
    has_labels_below = any(_is_fact(row[0]) for row in body)
    return bool(body) and any(map(_is_fact, header)) and not (holds_a_value or has_labels_below)


def _pairs_in(line: str, *, joins: bool = True) -> list[tuple[str, str]]:
    """The labels and values of a line such as "**Date:** 2021-03-04 | **Status:** accepted"."""
    pairs: list[tuple[str, str]] = []
    for piece in filter(str.strip, _SEPARATOR.split(_LINE_START.sub("", line, 1))):
        if labelled := _LABELLED.fullmatch(piece):
            label, value = labelled.groups()
            start = 0
            for following in _NEXT_LABEL.finditer(value):
                if _is_fact(following[1]):
                    pairs.append((label, value[start : following.start()]))
                    label, start = following[1], following.end()
            pairs.append((label, value[start:].strip()))
        elif pairs and joins:  # As in "Status: proposed | accepted".
            pairs[-1] = pairs[-1][0], f"{pairs[-1][1]} | {piece.strip()}"
        else:
            pairs.append(("", piece.strip()))
    return pairs


def _with_values_beside_labels(text: str) -> list[str]:
    """A text's lines, where a label that stands alone, such as "**Status**", has taken the next line as its value."""
    lines: list[str] = []
    label = ""
    for line in text.split("\n"):
        if label and line.strip():
            has_own_label = _LABELLED.match(_LINE_START.sub("", line, 1))
            lines += [label, line] if has_own_label else [f"{label} {line.strip()}"]
            label = ""
        elif "|" not in line and part_named(line) in FACTS and re.fullmatch(r"[\W_]*\w+[\s*_:：]*", line):
            label = f"{line.strip(' *_:：-')}:"
        elif not label:
            lines.append(line)
    return lines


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
        # This loader builds only strings, lists and mappings.
        header = yaml.load(found[1].replace("\xa0", " "), yaml.BaseLoader)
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
            name = "".join(" " if each.type.endswith("break") else each.content for each in children)
            headings.append((int(token.tag[1]), name.strip(), token.map[0], token.map[1]))
        elif token.map and token.type == "html_block" and _COMMENT.fullmatch(token.content):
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
