"""The names of an ADR's parts, and its status, date and deciders in tables and in labelled lines."""

import re
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from typing import Literal

from bot.archive.adr_import.dates import date_in
from bot.core.domain.adr_status import names_successor, statuses_in
from bot.core.search.words import words_in

Part = Literal["decision", "why", "dissent", "status", "date", "deciders", "metadata", "other"]
FACTS = ("status", "date", "deciders")
MAX_LINE_CHARS = 500  # A longer line is prose.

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
        r"|(positive |negative )?consequenc|consecuencia|kontext|konsequenzen"
        r"|背景|理由|コンテキスト|上下文|后果|影[響响]"
    ),
    "decision": (
        r"(the |our |final )?(decisions?|decided|resolution|conclusion)( outcome| made)?$"
        r"|chosen (option|solution)$|what we decided$|(ergebnis der )?entscheidung$|decision retenue$"
        r"|(resultado (de la|da) )?(decision|decisao)$|決定|决定|决策"
    ),
    "dissent": r"dissent|objections?$",
}
_LABELLED = re.compile(r"[\s*_]*(\w[\w ()-]{0,24}?)[\s*_]*[:：](?!//)[\s*_]*(.*)")
_LINE_START = re.compile(r"\s*(?:[-*+>]\s+)*")
_SEPARATOR = re.compile(r"[|｜·•]|<br ?/?>|\s(?=\*\*[^*]+(?:[:：]\*\*|\*\*\s?[:：]))")
_NEXT_LABEL = re.compile(r"[\s,;/，、–—-]+(\w+)\s?[:：]")
_DELIMITER_ROW = re.compile(r"[\s|:]*-[\s|:-]*")
_NOTHING = re.compile(r"\W*(n/?a|none|tbd|no|keine?|aucune?|ningun[oa]|nenhuma?)?\W*", re.IGNORECASE)
_LINK = re.compile(r"\[([^\]\n]*)\]\([^)\n]*\)")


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
        kept: list[str] = []
        for has_cells, group in groupby(_with_values_beside_labels(text), lambda line: "|" in line):
            lines = list(group)
            if not (has_cells and _is_table(lines)):
                kept += [line for line in lines if not self._take_line(line)]
            elif not self._take_table(lines, opens_text=not "".join(kept).strip()):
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

    def _take_table(self, lines: list[str], *, opens_text: bool) -> bool:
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


def _is_table(lines: list[str]) -> bool:
    """A line such as "| Status: accepted | Date: 2021-03-04 |" is none, since each cell has its own label."""
    if any(
        _is_fact(label) and value
        for line in lines
        for label, value in _pairs_in(line[:MAX_LINE_CHARS], joins=False)
    ):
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
            while following := next(
                (each for each in _NEXT_LABEL.finditer(value) if _is_fact(each[1])), None
            ):
                pairs.append((label, value[: following.start()]))
                label, value = following[1], value[following.end() :]
            pairs.append((label, value.strip()))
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
            lines += (
                [label, line]
                if _LABELLED.match(_LINE_START.sub("", line, 1))
                else [f"{label} {line.strip()}"]
            )
            label = ""
        elif "|" not in line and part_named(line) in FACTS and re.fullmatch(r"[\W_]*\w+[\s*_:：]*", line):
            label = f"{line.strip(' *_:：-')}:"
        elif not label:
            lines.append(line)
    return lines
