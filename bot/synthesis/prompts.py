"""What the Host is asked for: a topic brief, a synthesis, and its repairs."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from string import Template
from typing import get_args

from bot.core.notice import in_english
from bot.objections import citing
from bot.options import comparison
from bot.sources.models import Source
from bot.synthesis import form
from bot.synthesis.addresses import without_new_addresses
from bot.synthesis.material import SOURCE_TITLE, Material, host_material
from bot.synthesis.models import HEADINGS
from bot.synthesis.verdicts import answers_without_verdict, gives_verdict_anew
from bot.synthesis.verify import Checked
from bot.table import blinding
from bot.table.fitting import Part, room_in, size_of
from bot.table.model_call import Prompt
from bot.table.notices import BriefPart, HostBrief
from bot.table.prompts import language_rule, objective_context
from bot.table.public_view import PromptView, PublicRoundtable
from bot.text.languages import detect_language
from bot.text.templates import enclosed, mark_for, prompt

MAX_BRIEF_CHARS = 2800  # It has to fit the form in which the asker edits it.
REPAIR_SHARE = 0.1  # This share of the window is kept free for a request for repairs.


@dataclass(frozen=True)
class CitingPrompt:
    """A prompt, with the material that the citations in its reply are checked against."""

    prompt: Prompt
    material: Material


def brief_prompt(table: PublicRoundtable) -> Prompt:
    context = objective_context(table)
    parts = {"User Question": table.question, **table.named_lists, "Objective Context": context}
    texts = form.list_of(form.TEXT)
    return Prompt(
        system=prompt("synthesis/brief", language=language_rule(table)),
        user=joined([(title, text) for title, text in parts.items() if text]),
        schema=form.fields(decision=form.TEXT, options=texts, criteria=texts, constraints=texts),
    )


def brief_from(reply: str, material: str, named: Collection[str] = ()) -> HostBrief | None:
    """The topic brief in the Host's reply, cut to fit, with only the addresses that were in its material.

    It leaves out the parts that the asker has `named`, since the seats get those in the asker's own words.
    """
    brief = form.parse_reply(reply, form.BriefReply)
    if brief is None or not brief.decision:
        return None
    parts: dict[BriefPart, str] = {}
    for part in (each for each in get_args(BriefPart) if each.title() not in named):
        text = brief.decision if part == "decision" else "; ".join(filter(None, getattr(brief, part)))
        parts[part], _left_out = without_new_addresses(text, material)
        if (excess := len(in_english(HostBrief(parts=parts))) - MAX_BRIEF_CHARS) > 0:
            if start := parts.pop(part)[:-excess]:
                parts[part] = start
            break
    return HostBrief(parts=parts)


def synthesis_prompt(
    view: PromptView, sources: Iterable[Source], window: int | None, *, with_replies: bool = False
) -> CitingPrompt:
    """The request for a synthesis, in at most `window` bytes. `sources` are those that this Host may read."""
    table = view.table
    system = prompt("synthesis/host", language=language_rule(table))
    if table.decision:
        system += f"\n{prompt('synthesis/host-decided')}"
    room = int(room_in(window) * (1 - REPAIR_SHARE)) - size_of(system, _how_to_reply(view, form.questions()))
    positions = [table.positions[index] for index in table.positions_for_host] if with_replies else []
    material = host_material(view, room, sources=sources, with_replies=with_replies, positions=positions)
    parts = _form_parts(material)
    # The form comes last, where a weak model still has it in mind when it starts to write.
    user = f"{joined(material.parts)}\n\n{_how_to_reply(view, parts)}"
    return CitingPrompt(Prompt(system=system, user=user, schema=form.fields(**parts)), material)


def repair_prompt(request: CitingPrompt, checked: Checked) -> Prompt:
    """Asks only about the claims that failed and the parts that are missing, unless there was no form at all."""
    original, material = request.prompt, request.material
    if checked.synthesis.prose is not None:
        return replace(original, user=f"{original.user}\n\n{prompt('synthesis/retry-form')}")
    problems = [f"{number}. {failure}" for number, failure in enumerate(checked.failures, 1)]
    problems += [f'- It has no "{name}" of your own.' for name in checked.synthesis.missing]
    parts = {name: part for name, part in _form_parts(material).items() if name in checked.synthesis.missing}
    if checked.failures:
        count, cites = len(checked.failures), form.list_of(form.sentence_number(material.citable))
        source = {"source_quote": form.OPTIONAL_TEXT} if material.sources else {}
        repair = form.fields(number=form.item_number(count), holds=form.TRUTH, cites=cites, **source)
        parts = {"repairs": form.list_of(repair, most=count), **parts}
    listed = joined([("What could not be used", "\n".join(problems))])
    asking = prompt("synthesis/repair", problems=listed, form=form.described(parts))
    if checked.synthesis.missing:
        return replace(original, user=f"{original.user}\n\n{asking}", schema=form.fields(**parts))
    # To find the sentences for a claim, the Host needs neither the first form nor, as a rule, the sources.
    needs_sources = any(failure.source_quote for failure in checked.failures)
    read = [part for part in material.parts if needs_sources or not part[0].startswith(SOURCE_TITLE)]
    return replace(original, user=f"{joined(read)}\n\n{asking}", schema=form.fields(**parts), is_simple=True)


def joined(parts: list[Part]) -> str:
    mark = mark_for(*(title + text for title, text in parts))
    return "\n\n".join(enclosed(title, text, mark) for title, text in parts)


def _form_parts(material: Material) -> dict[str, form.Schema]:
    """The parts of the form that apply to this roundtable, in the order in which the Host writes them."""
    view, table, point, text = material.view, material.view.table, form.claim(material.citable), form.TEXT
    later = [number for number, answer in material.citable.items() if answer.turn.round > 1]
    verdicts = {}
    for turn in answers_without_verdict(view):
        choices = material.numbers_in(turn.id)
        if not gives_verdict_anew(table, turn):  # A weak Host would take this way out every time.
            choices.append(form.NO_SENTENCE)
        verdicts[table.participant(turn.label).letter] = form.sentence_number(choices)
    divergence = form.fields(topic=text, sides=form.list_of(point, least=2), settle=text)
    parts = {
        "verdicts": form.fields(**verdicts),
        "divergences": form.list_of(divergence, most=form.MAX_TOPICS),
        "agreements": form.list_of(point, most=form.MAX_TOPICS),
        "lone_points": form.list_of(point),
        "changes": form.list_of(form.sentence_number(later)),
        "misreadings": form.list_of(form.claim(material.citable, source_quote=text)),
        "assumptions": form.list_of(point, most=form.MAX_ASSUMPTIONS),
        "open_questions": form.list_of(text, most=form.MAX_QUESTIONS),
        "recommendation": text,
        "needs_answers": form.TRUTH,
        "references": form.list_of(form.fields(cited=text, why=text)),
        "headings": form.list_of(form.fields(english=text, translation=text), most=30),
    }
    needed = {
        "verdicts": verdicts,
        "changes": any(turn.round > 1 for turn in table.answered),
        "misreadings": material.sources,
        "references": table.sources or any(a.citations or "://" in a.text for _, a in view.answers),
        # Only if the language is certain, since a weak Host would replace English headings with its own words.
        "headings": table.locale is None and (table.language or detect_language(table.question)),
    }
    own = {name: part for name, part in parts.items() if needed.get(name, True)}
    return own | comparison.host_parts(material) | citing.host_parts(material)


def _how_to_reply(view: PromptView, parts: Iterable[str]) -> str:
    letters = sorted(view.table.participant(turn.label).letter for turn in answers_without_verdict(view))
    unlisted = (view.table.participant(label) for label in citing.seats_without_list(view.table))
    described = Template(form.described(parts)).substitute(
        unlisted=", ".join(sorted(map(blinding.token, unlisted))),
        headings=", ".join(HEADINGS),
        letters=", ".join(f'"{letter}"' for letter in letters),
    )
    return prompt("synthesis/host-reply", form=described)
