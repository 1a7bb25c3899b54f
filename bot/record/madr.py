"""Decisions as Markdown Architectural Decision Records (MADR)."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from bot.core.formatting import clauses, labels, shorten, with_colon
from bot.core.i18n import _, catalogue_locales, in_language
from bot.decisions.models import Decision
from bot.decisions.outcomes import answers_before, synthesis_before, version_to_judge
from bot.decisions.wording import outcomes_markdown, promised_test, result_markdown
from bot.record.files import Folder, id_line, owner_of
from bot.record.markdown import TITLE_CHARS
from bot.synthesis.gaps import missing_from
from bot.synthesis.models import Synthesis
from bot.table.public_view import PublicView
from bot.table.quotations import dispute_remark
from bot.table.wording import OUTDATED, decision_facts, quotation_remark, right_of_reply, sentences
from bot.text.markdown import fact_lines, inline, printable, typed_block, typed_line

_ADR_NAME = re.compile(r"(\d{4,5})-.*\.md")  # A record's name starts with eight digits.
# The wording that MADR prescribes, by which an ADR is read when it is imported.
_TEMPLATE_LINES = (
    "Context and Problem Statement",
    "Considered Options",
    "Decision Outcome",
    "Chosen option:",
    "Because:",
    "Dissent",
    "Consequences",
    "Confirmation",
    "More Information",
)


def with_english_headings(adr: str) -> str:
    """An ADR that Roundtable wrote in any language, as it would be headed in English."""
    if "\n## Decision Outcome\n" in adr:
        return adr
    english: dict[str, str] = {}
    for locale in catalogue_locales():
        with in_language(locale):
            english |= {_(line): line for line in _TEMPLATE_LINES}
    return re.sub(
        r"(?m)^(#{2,3} )?(.+)$", lambda line: (line[1] or "") + english.get(line[2], str(line[2])), adr
    )


def write_decisions(folder: Folder, views: Sequence[PublicView]) -> int:
    """One file for each decision. New ones are numbered after the folder's last ADR; the rest keep theirs."""
    folder.path.mkdir(parents=True, exist_ok=True)
    numbered = {
        path: int(found[1]) for path in folder.path.iterdir() if (found := _ADR_NAME.fullmatch(path.name))
    }
    paths = {owner_of(path): path for path in numbered}
    numbers = itertools.count(max(numbered.values(), default=0) + 1)
    decisions = [(view, index) for view in views for index in range(len(view.table.decisions))]
    decisions.sort(key=lambda each: each[0].table.decisions[each[1]].at)
    for view, index in decisions:
        if _name(view, index) not in paths:
            paths[_name(view, index)] = folder.path / f"{next(numbers):04}-{view.table.slug}.md"
    latest = {view.table.id: paths[_name(view, len(view.table.decisions) - 1)] for view, _index in decisions}
    for view, index in decisions:
        decision = view.table.decisions[index]
        earlier, later = (
            link and latest.get(link.id) for link in (decision.supersedes, decision.superseded_by)
        )
        successor = paths.get(_name(view, index + 1)) or later
        status = "superseded" if decision.superseded_by else "accepted"
        status = f"superseded by {_number(successor)}" if successor else status
        with in_language(view.table.locale):
            folder.write(
                paths[_name(view, index)], _adr(view, index, status, _number(earlier) if earlier else "")
            )
    return len(decisions)


def _number(path: Path) -> str:
    return f"ADR-{path.name.partition('-')[0]}"


def _name(view: PublicView, index: int) -> str:
    return f"{inline(view.table.id)}, decision {index + 1}"


def _adr(view: PublicView, index: int, status: str, supersedes: str) -> str:
    table, decision = view.table, view.table.decisions[index]
    synthesis, standing = _synthesis_before(view, decision), table.standing_context
    front = {
        "status": status,
        **({"supersedes": supersedes} if supersedes else {}),
        "date": decision.at.date(),
        "decision-makers": list(
            dict.fromkeys(shorten(each.name, 80) for each in (decision.by, decision.owner))
        ),
    }
    parts = [
        f"---\n{yaml.safe_dump(front, allow_unicode=True, sort_keys=False)}---",
        f"# {typed_line(shorten(decision.what, TITLE_CHARS))}",
        f"## {_('Context and Problem Statement')}",
        *(typed_block(text) for text in (table.question, table.context) if text),
        *([with_colon(inline(standing.title)), typed_block(standing.text)] if standing else []),
        f"## {_('Considered Options')}",
        "\n".join(_options(view, synthesis)) or _("No checked synthesis set out any options."),
        f"## {_('Decision Outcome')}",
        *_outcome(decision, table.decisions[version_to_judge(table, index)]),
        f"## {_('More Information')}",
        "\n".join([id_line(_name(view, index)), *_facts(view, decision, synthesis)]),
    ]
    return printable("\n\n".join(parts) + "\n")


def _synthesis_before(view: PublicView, decision: Decision) -> Synthesis | None:
    """The one that the team had in front of it."""
    draft = synthesis_before(view.table, decision)
    return view.synthesis(draft) if draft else None


def _options(view: PublicView, synthesis: Synthesis | None) -> Iterator[str]:
    if synthesis is None:
        return
    sides = [side for each in synthesis.divergences for side in each.sides]
    for side in sides:
        remarks = clauses([labels(side.holders), dispute_remark(side.disputed_by)])
        yield f"- {inline(f'{side.text} ({remarks})')}"
    for verdict in () if sides else synthesis.verdicts:
        words, origin = verdict.words_and_origin
        notes = (origin, quotation_remark(view, verdict.said), dispute_remark(verdict.disputed_by))
        remarks = clauses([f"@{verdict.said.label}", *notes])
        if words:
            yield f"- {inline(f'{words} ({remarks})')}"


def _outcome(decision: Decision, judged: Decision) -> Iterator[str]:
    """`judged` is the last version that decides the same, which holds the outcome with any corrections."""
    yield f"{_('Chosen option:')}\n\n{typed_block(decision.what)}"
    if decision.why:
        yield f"{_('Because:')}\n\n{typed_block(decision.why)}"
    if decision.dissent:
        yield f"### {_('Dissent')}\n\n{typed_block(decision.dissent)}"
    if judged.outcome:
        yield from (f"### {_('Consequences')}", *outcomes_markdown(judged))
    if tests := decision.promised_tests:
        yield f"### {_('Confirmation')}\n\n" + "\n".join(
            f"- {inline(promised_test(*each))}" for each in tests.items()
        )
        yield from (result_markdown(test, each.result) for test, each in tests.items() if each.result)


def _caveats(view: PublicView, decision: Decision) -> str:
    """What a reader must know about the synthesis that the team had in front of it."""
    draft = synthesis_before(view.table, decision)
    if draft is None:
        return ""
    last_round = max(turn.round for turn in view.table.as_shown(draft).turns)
    was_outdated = any(turn.round > last_round for turn in answers_before(view.table, decision))
    caveats = [
        _(OUTDATED) if was_outdated else "",
        sentences(missing_from(view, draft)),
        right_of_reply(view.synthesis(draft).headline),
    ]
    return " ".join(filter(None, caveats))


def _facts(view: PublicView, decision: Decision, synthesis: Synthesis | None) -> list[str]:
    facts = {
        **decision_facts(decision),
        _("Seats"): labels(each.label for each in view.table.participants),
        _("The Host advised"): str(synthesis.recommendation) if synthesis else "",
        _("Main uncertainty"): str(synthesis.main_uncertainty) if synthesis else "",
        _("Caveat"): _caveats(view, decision),
    }
    return fact_lines(facts)
