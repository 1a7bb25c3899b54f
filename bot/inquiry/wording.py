"""The Host's answer to an inquiry as markdown, in the same words for the thread, the record and the terminal."""

from collections.abc import Iterator
from textwrap import indent

from bot.core.formatting import clauses, labelled, listing, money, without_full_stop
from bot.core.i18n import _, ngettext
from bot.inquiry.models import MAX_POINTS, Excerpt, Finding, HostAsked, Inquiry, InquiryAnswer
from bot.synthesis.markdown import Style
from bot.synthesis.outline import quoted_words
from bot.table.events import Event
from bot.table.public_view import PublicView
from bot.table.quotations import Address, Quotation, with_remarks
from bot.table.wording import cut_remark, quotation_remark
from bot.text.markdown import inline, quoted
from bot.text.typed import typed_block

LIST_FROM = 3  # This many findings are shown as a list.


def record_section(view: PublicView, event: Event, address: Address) -> Iterator[str]:
    """The paragraphs of the record, in which the answer stands directly under its question."""
    if not isinstance(event, HostAsked):
        return
    inquiry = view.table.inquiries[event.inquiry]
    yield "### " + _("Question to the Host by {name}").format(name=inline(inquiry.by.name))
    yield typed_block(inquiry.question)
    yield _("**The Host's answer**")
    yield answer_markdown(view, inquiry, Style(inline=inline, block=quoted, address=address))
    if facts := answer_facts(view, inquiry):
        yield f"*{inline(' · '.join(facts))}*"


def answer_markdown(view: PublicView, inquiry: Inquiry, style: Style) -> str:
    """The answer, with whatever the Host could not read first, or else the reason why there is none."""
    answer = view.texts_of(InquiryAnswer).get(inquiry.text_key)
    if answer is None:
        problem = without_full_stop(str(inquiry.problem or ""))
        failed = _("The Host gave no answer: {problem}.").format(problem=problem)
        return style.inline(failed if problem else _("The Host has not answered yet."))
    parts = [f"**{style.inline(str(answer.unread))}**"] if answer.unread else []
    if answer.prose is not None:
        warning = _(
            "**Unchecked.** The Host did not keep the form. This is its own reading, and none of it was checked."
        )
        return "\n\n".join([*parts, warning, style.block(str(answer.prose) or _("The Host gave none."))])
    findings = [_finding(view, each, style) for each in answer.findings]
    parts += _numbered(findings) if len(findings) >= LIST_FROM else findings
    if len(findings) + answer.dropped == MAX_POINTS:
        parts.append(
            _("*The Host may list only {limit} points, so there may be more.*").format(limit=MAX_POINTS)
        )
    if answer.dropped:
        sentence = ngettext(
            "{number} statement is not shown: no quotation bore the Host out.",
            "{number} statements are not shown: no quotation bore the Host out.",
            answer.dropped,
        )
        parts.append(f"*{sentence.format(number=answer.dropped)}*")
    if not (answer.findings or answer.dropped):
        parts.append(_("The Host found nobody who addressed this."))
    if answer.not_addressed:
        parts.append(_("*Not addressed:* {text}").format(text=style.inline(str(answer.not_addressed))))
    return "\n\n".join(parts)


def answer_facts(view: PublicView, inquiry: Inquiry) -> list[str]:
    """The small print under an answer. Plain text."""
    if (answer := view.texts_of(InquiryAnswer).get(inquiry.text_key)) is None:
        return []
    checked = sum(each.quotation_count for each in answer.findings)
    count = ngettext("{number} quotation checked", "{number} quotations checked", checked)
    unread, replaced = listing(map(str, answer.sources_unread)), clauses(map(str, answer.replaced))
    facts = [
        count.format(number=checked) if checked else "",
        cut_remark(is_guess=answer.truncation_is_guess) if answer.truncated else "",
        _("Host: {model}").format(model=answer.host.model),
        money(answer.cost_usd, is_estimate=answer.cost_is_estimate),
        unread and _("the Host did not read {names}").format(names=unread),
        replaced and _("took over from {hosts}").format(hosts=replaced),
    ]
    return list(filter(None, facts))


def _numbered(items: list[str]) -> list[str]:
    """One list, in which each item's quotations are indented under it."""
    return [f"{number}. {indent(item, '    ').lstrip()}" for number, item in enumerate(items, 1)]


def _finding(view: PublicView, finding: Finding, style: Style) -> str:
    line = style.inline(str(finding.text))
    if finding.overclaimed:
        line += f" *({_('checked only for those quoted')})*"
    elif not finding.quotation_count:
        line += f" *({_('no quotation backs this')})*"
    quoted = [_quotation(view, each, style) for each in finding.support]
    quoted += [_excerpt(finding.excerpt, style)] if finding.excerpt else []
    return "\n\n".join(filter(None, [line, "\n".join(f"- {each}" for each in quoted)]))


def _quotation(view: PublicView, quotation: Quotation, style: Style) -> str:
    seat = f"@{quotation.label}"
    if quotation.round > 1:
        seat = _("{seat}, in round {round}").format(seat=seat, round=quotation.round)
    words = style.linked(quoted_words(quotation.text, style.inline), quotation)
    return with_remarks(labelled(style.inline(seat), words), style.inline(quotation_remark(view, quotation)))


def _excerpt(excerpt: Excerpt, style: Style) -> str:
    words = quoted_words(excerpt.text, style.typed if excerpt.typed else style.inline)
    return labelled(style.inline(str(excerpt.origin)), words)
