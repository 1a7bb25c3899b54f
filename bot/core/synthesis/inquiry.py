"""Checking the Host's answer to an inquiry. Its quotations pass the same check as those of a synthesis."""

from collections.abc import Iterator

from bot.core.domain.inquiry import Excerpt, Finding, InquiryAnswer
from bot.core.domain.model_call import Answer
from bot.core.domain.models import HostModel
from bot.core.domain.public_view import PublicView
from bot.core.notices.synthesis import HostDidNotRead
from bot.core.synthesis.citations import check_claim, check_source_quotation
from bot.core.synthesis.form import is_copied
from bot.core.synthesis.material import Material
from bot.core.synthesis.parse import Claim, InquiryReply, as_prose, parse_reply
from bot.core.synthesis.quotes import locate
from bot.core.synthesis.sentences import MAX_QUOTATION_CHARS
from bot.core.synthesis.verify import has_own_words


def check_inquiry(material: Material, host: HostModel, written: Answer) -> InquiryAnswer:
    """There is no second call for repairs: a statement whose quotations all fail is dropped, and counted."""
    table, read = material.view.table, [source for source, _ in material.sources]
    frame = InquiryAnswer(
        host=host,
        unread=HostDidNotRead(unread=material.unread) if material.unread else None,
        sources_unread=tuple(
            each.name for each in table.sources_for(len(table.rounds) + 1) if each not in read
        ),
        truncated=written.truncated,
    )
    reply = parse_reply(written.text, InquiryReply)
    if reply is None:
        return frame.model_copy(update={"prose": material.host_text(as_prose(written.text))})
    checked = [_finding(material, claim) for claim in reply.points if claim.point or claim.cites]
    return frame.model_copy(
        update={
            "findings": tuple(filter(None, checked)),
            "dropped": checked.count(None),
            "not_addressed": material.host_text(
                "" if is_copied(reply.not_addressed) else reply.not_addressed
            ),
        }
    )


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
            lines = text[text.rfind("\n", 0, span[0]) + 1 : span[1]] + text[span[1] :].partition("\n")[0]
            # A long passage is referred to and not cut, because a cut could drop its "not".
            return Excerpt(origin=author, text=lines if len(lines) <= MAX_QUOTATION_CHARS else "", typed=True)
    return None


def _peoples_words(view: PublicView) -> Iterator[tuple[str, str]]:
    """Each author and text. What was addressed to the bot comes last, since it may only repeat another's words."""
    table = view.table
    yield from ((reply.author, reply.text) for reply in view.replies if not reply.to_bot)
    yield from ((each.by.name, each.words) for each in table.rounds if each.by)
    yield from ((table.asker.name, text) for text in (table.context, table.question))
    if standing := table.standing_context:
        yield standing.by.name, standing.text
    yield from ((reply.author, reply.text) for reply in view.replies if reply.to_bot)
