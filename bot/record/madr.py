"""Decisions as Markdown Architectural Decision Records (MADR)."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from bot.core.formatting import clauses, labels, listing, shorten, with_colon
from bot.core.i18n import _, catalogue_locales, in_language
from bot.decisions.models import Decision
from bot.decisions.outcomes import answers_before, version_to_judge
from bot.decisions.wording import outcomes_markdown, promised_test, result_markdown
from bot.options.models import Assessment
from bot.record.files import Folder, id_line, owner_of
from bot.record.markdown import TITLE_CHARS
from bot.record.outline import Outline, Part, after, typed
from bot.synthesis.markdown import Style
from bot.synthesis.outline import remarks_on
from bot.table.events import RoundStarted
from bot.table.models import Status
from bot.table.public_view import PublicView
from bot.table.quotations import dispute_remark, with_remarks
from bot.text.markdown import inline, quoted
from bot.text.typed import printable, typed_line

_ADR_NAME = re.compile(r"(\d{4,5})-.*\.md")  # A record's name starts with eight digits.
# The wording that MADR prescribes, by which an ADR is read when it is imported.
_TEMPLATE_LINES = (
    "Context and Problem Statement",
    "Decision Drivers",
    "Considered Options",
    "Decision Outcome",
    "Chosen option:",
    "Because:",
    "Dissent",
    "Consequences",
    "Confirmation",
    "Pros and Cons of the Options",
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


def write_decisions(folder: Folder, views: Sequence[PublicView]) -> list[Path]:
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
            latest.get(link.id) if link else None for link in (decision.supersedes, decision.superseded_by)
        )
        successor = paths.get(_name(view, index + 1)) or later
        with in_language(view.table.locale):
            folder.write(paths[_name(view, index)], _adr(view, index, earlier, successor))
    return [paths[_name(view, index)] for view, index in decisions]


def _number(path: Path) -> str:
    return f"ADR-{path.name.partition('-')[0]}"


def _name(view: PublicView, index: int) -> str:
    return f"{inline(view.table.id)}, decision {index + 1}"


def standing_adr(view: PublicView) -> str:
    """The ADR of the present decision, on its own, and so without a number."""
    with in_language(view.table.locale):
        return _adr(view, len(view.table.decisions) - 1)


def _adr(view: PublicView, index: int, earlier: Path | None = None, successor: Path | None = None) -> str:
    decision, judged = view.table.decisions[index], view.table.decisions[version_to_judge(view.table, index)]
    outline = Outline(_as_decided(view, index), Style(inline=inline, block=quoted, heading=str), view)
    status = "superseded" if decision.superseded_by else "accepted"
    makers = dict.fromkeys(shorten(each.name, 80) for each in (decision.by, decision.owner))
    front = {
        "status": f"superseded by {_number(successor)}" if successor else status,
        **({"supersedes": _number(earlier)} if earlier else {}),
        "date": decision.at.date(),
        "decision-makers": list(makers),
    }
    sections: dict[str, list[Part | str]] = {
        _("Context and Problem Statement"): [
            outline.question.body(),
            outline.byline,
            outline.missing,
            outline.documents,
            outline.context,
            outline.interjections,
        ],
        _("Decision Drivers"): ["\n".join(f"- {inline(each)}" for each in view.table.criteria)],
        _("Considered Options"): [*_considered(outline)],
        _("Decision Outcome"): [*_outcome(outline, judged)],
        _("Pros and Cons of the Options"): [*_pros_and_cons(outline)],
        _("More Information"): [
            id_line(_name(view, index)),
            outline.recommendation,
            outline.doubts,
            outline.verdicts,
            outline.positions,
            outline.objections,
            outline.closed_objections,
        ],
    }
    parts = [
        f"---\n{yaml.safe_dump(front, allow_unicode=True, sort_keys=False)}---",
        f"# {typed_line(_title(view.table.question, decision))}",
    ]
    for heading, contents in sections.items():
        if texts := list(filter(None, map(str, contents))):
            parts += [f"## {heading}", *texts]
    return printable("\n\n".join(parts) + "\n")


def _title(question: str, decision: Decision) -> str:
    """An option's name, such as "approve", says little without the question."""
    if decision.option:
        return f"{shorten(question, TITLE_CHARS)} → {decision.option}"
    return shorten(decision.what, TITLE_CHARS)


def _as_decided(view: PublicView, index: int) -> PublicView:
    """The roundtable with this version as its decision, and the answers and advice that the team had then."""
    table, decision = view.table, view.table.decisions[index]
    events = [each for each in table.events if each.at <= decision.at]
    rounds = table.rounds[: 1 + sum(isinstance(each, RoundStarted) for each in events)]
    read = {turn.id for turn in answers_before(table, decision)}
    later = [turn.id for turn in table.answered if turn.id not in read]
    then = {
        "decisions": table.decisions[: index + 1],
        "events": events,
        "rounds": rounds,
        "turns": [
            turn.model_copy(update={"status": Status.PENDING}) if turn.id in later else turn
            for turn in table.turns
        ],
        "sources": [each for each in table.sources if (each.from_round or 0) <= len(rounds)],
    }
    if successors := table.decisions[index + 1 :]:
        then["positions"] = [each for each in table.positions if each.at <= successors[0].at]
    return view.model_copy(update={"table": table.model_copy(update=then)})


def _considered(outline: Outline) -> Iterator[Part | str]:
    if outline.table.options:
        yield outline.choices
    elif outline.options:
        yield with_colon(outline.choices.title)
        yield "\n".join(f"- {inline(each.name)}" for each in outline.options)
    else:
        yield _("No options were set out. The verdicts below say what each model advised.")


def _pros_and_cons(outline: Outline) -> Iterator[str]:
    """An option's heading is numbered, so that an import never takes a name such as "Status" for a section's."""
    for number, option in enumerate(outline.options, 1):
        yield "### " + inline(_("Option {number}: {name}").format(number=number, name=option.name))
        lines = [f"- {_assessment(each)}" for each in (*option.pros, *option.cons)]
        yield "\n".join(lines) or _("The Host set out nothing for or against it.")


def _assessment(point: Assessment) -> str:
    side = with_remarks(_("Good") if point.is_for else _("Bad"), point.criterion or "")
    remarks = clauses([labels(point.holders), dispute_remark(point.disputed_by), *remarks_on(point)])
    return f"**{with_colon(inline(side))}** {inline(with_remarks(str(point.text), remarks))}"


def _outcome(outline: Outline, judged: Decision) -> Iterator[Part | str]:
    """`judged` is the last version that decides the same, which holds the outcome with any corrections."""
    decision = outline.table.decisions[-1]
    yield after(_("Chosen option:"), typed(decision.what))
    if decision.why:
        yield after(_("Because:"), typed(decision.why))
    yield outline.reversal
    yield outline.terms
    if outline.dissent.passages:
        yield f"### {_('Dissent')}"
        names = inline(listing(each.name for each in decision.dissenters))
        yield Part(names, outline.dissent.passages) if decision.dissent else names
    if judged.outcome or outline.accepted_risks.passages:
        yield f"### {_('Consequences')}"
        yield outline.accepted_risks
        yield from outcomes_markdown(judged)
    if tests := decision.promised_tests:
        yield f"### {_('Confirmation')}"
        yield with_colon(inline(_("Tests that {name} will run").format(name=decision.test_runner.name)))
        yield "\n".join(f"- {inline(promised_test(*each))}" for each in tests.items())
        yield from (result_markdown(test, each.result) for test, each in tests.items() if each.result)
