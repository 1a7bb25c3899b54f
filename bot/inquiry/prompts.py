"""What the Host is given when a person asks it about the roundtable, and the check of its answer.

Its quotations pass the same check as those of a synthesis.
"""

import re
from collections.abc import Iterable, Iterator

from pydantic import Field

from bot.inquiry.models import MAX_POINTS, Excerpt, Finding, Inquiry, InquiryAnswer
from bot.sources.models import Source
from bot.synthesis import form
from bot.synthesis.citations import check_claim, check_source_quotation
from bot.synthesis.form import Claim, Loose, Many, Text, as_prose, has_own_words, is_copied, parse_reply
from bot.synthesis.material import Material, host_material
from bot.synthesis.prompts import CitingPrompt, joined
from bot.table import blinding
from bot.table.fitting import room_in, size_of
from bot.table.model_call import Answer, Prompt
from bot.table.models import HostModel
from bot.table.public_view import PromptView, PublicView
from bot.text.quotes import lines_around, locate
from bot.text.sentences import MAX_QUOTATION_CHARS
from bot.text.templates import prompt

TITLE = "Question to the Host"


class InquiryReply(Loose):
    """The Host's answer as it was written. Nothing in it has been checked."""

    points: Many[Claim] = Field(default_factory=list)
    not_addressed: Many[Text] = Field(default_factory=list)


def inquiry_prompt(
    view: PromptView, inquiry: Inquiry, sources: Iterable[Source], window: int | None
) -> CitingPrompt:
    """The request for an answer, in at most `window` bytes. `sources` are those that this Host may read."""
    table = view.table
    language = table.language or "the language of the teammate's question"
    system = prompt("inquiry/inquiry", limit=str(MAX_POINTS), language=f"Write in {language}.")
    named = blinding.named_in(table, inquiry.question)
    keys = "; ".join(f"{label} is {blinding.token(table.participant(label))}" for label in named)
    title = f"{TITLE} from {inquiry.by.name}" + (f" ({keys})" if keys else "")
    free_bytes = room_in(window) - size_of(system, title + inquiry.question)
    material = host_material(view, free_bytes, sources=sources, with_replies=True)
    user = joined([*material.parts, (title, inquiry.question)])
    cites = form.list_of(form.sentence_number(material.citable))
    point = form.fields(point=form.TEXT, cites=cites, source_quote=form.OPTIONAL_TEXT)
    schema = form.fields(points=form.list_of(point, most=MAX_POINTS), not_addressed=form.OPTIONAL_TEXT)
    return CitingPrompt(Prompt(system=system, user=user, schema=schema), material)


def check_inquiry(material: Material, host: HostModel, written: Answer) -> InquiryAnswer:
    """There is no second call for repairs: a statement whose quotations all fail is dropped, and counted."""
    table, read = material.view.table, [source for source, _ in material.sources]
    frame = InquiryAnswer(
        host=host,
        unread=material.unread,
        sources_unread=tuple(
            each.name for each in table.sources_for(len(table.rounds) + 1) if each not in read
        ),
        truncated=written.truncated,
        truncation_is_guess=written.truncation_is_guess,
    )
    reply = parse_reply(written.text, InquiryReply) or parse_reply(_as_points(written.text), InquiryReply)
    if reply is None:
        return frame.model_copy(update={"prose": material.host_text(as_prose(written.text))})
    not_addressed = " ".join(filter(None, reply.not_addressed))
    checked = [_finding(material, claim) for claim in reply.points if claim.point or claim.cites]
    return frame.model_copy(
        update={
            "findings": tuple(filter(None, checked)),
            "dropped": checked.count(None),
            "not_addressed": material.host_text("" if is_copied(not_addressed) else not_addressed),
        }
    )


def _as_points(text: str) -> str:
    """A reply that is a bare list of points, put in the form that was asked for."""
    listed = text.strip().removeprefix("```json").strip("`\n ")
    return f'{{"points": {listed}}}' if re.match(r"\[\s*\{", listed) else ""


def _finding(material: Material, claim: Claim) -> Finding | None:
    cited, excerpt = check_claim(material, claim.point, claim.cites), _excerpt(material, claim.source_quote)
    has_failed = bool(cited.failed or (claim.source_quote and not excerpt))
    if not has_own_words(claim.point) or (has_failed and not (cited.quotations or excerpt)):
        return None
    text = material.host_text(claim.point, cited.seats)
    return Finding(text=text, support=cited.quotations, excerpt=excerpt, overclaimed=has_failed)


def _excerpt(material: Material, words: str) -> Excerpt | None:
    """The source's sentences or the person's lines that hold these words."""
    if found := check_source_quotation(material, words):
        return Excerpt(origin=found.source, text=found.text)
    for author, text in _peoples_words(material.view) if words else ():
        if span := locate(words, text):
            lines = lines_around(text, span)
            # A long passage is referred to and not cut, because a cut could drop its "not".
            return Excerpt(origin=author, text=lines if len(lines) <= MAX_QUOTATION_CHARS else "", typed=True)
    return None


def _peoples_words(view: PublicView) -> Iterator[tuple[str, str]]:
    """Each author and text. What was addressed to the bot comes last, since it may only repeat another's words."""
    table = view.table
    yield from ((reply.author, reply.text) for reply in view.replies if not reply.to_bot)
    yield from ((each.by.name, each.words) for each in table.rounds if each.by)
    yield from ((table.asker.name, text) for text in (table.context, table.question))
    yield from ((facts.by.name, answer) for facts in table.team_facts for answer in facts.answers.values())
    if made := table.decision:
        yield from ((made.by.name, text) for text in (made.what, made.why))
    if standing := table.standing_context:
        yield standing.by.name, standing.text
    yield from ((reply.author, reply.text) for reply in view.replies if reply.to_bot)
