"""The list of objections in words: its count in one line, and its items as markdown."""

from bot.core.formatting import labelled, labels
from bot.core.i18n import N_, _, ngettext
from bot.objections.citing import seats_without_list
from bot.objections.models import Entry, Objection
from bot.objections.rules import quotation_of
from bot.synthesis.markdown import Style
from bot.synthesis.outline import quoted_words
from bot.table.public_view import PublicView
from bot.table.roundtable import RoundtableState
from bot.table.wording import quotation_remark
from bot.text.sentences import GAP, MAX_QUOTATION_CHARS, sentence_spans

# Translators: The status of an objection.
STATUSES = {"open": N_("open"), "fixed": N_("fixed"), "withdrawn": N_("withdrawn")}
_CHOSEN_BY = {"host": N_("sentence chosen by the Host"), "seat": N_("sentence chosen by the seat")}


def count_line(table: RoundtableState) -> str:
    """Such as "2 blocking objections open, 9 others". Empty if nobody has raised one."""
    still_open = table.open_objections
    blocking = sum(each.blocking for each in still_open)
    others = len(still_open) - blocking
    if not still_open:
        return _("No objection is open") if table.objection_entries else ""
    if not blocking:
        line = ngettext(
            "{count} objection open, not blocking", "{count} objections open, none blocking", others
        )
        return line.format(count=others)
    line = ngettext("{count} blocking objection open", "{count} blocking objections open", blocking)
    line = line.format(count=blocking)
    if not others:
        return line
    both = ngettext("{blocking}, {count} other", "{blocking}, {count} others", others)
    return both.format(blocking=line, count=others)


def gap_line(table: RoundtableState) -> str:
    """Whose objections the list may lack. Empty if it can lack none, or if there is no list."""
    seats = seats_without_list(table) if table.objection_entries else []
    line = ngettext(
        "{seats} first answered without a list, and may have more objections.",
        "{seats} first answered without lists, and may have more objections.",
        len(seats),
    )
    return line.format(seats=labels(seats)) if seats else ""


def raiser(entry: Entry) -> str:
    return _("{name} (team)").format(name=entry.raised_by) if entry.person else f"@{entry.raised_by}"


def list_markdown(view: PublicView, style: Style) -> str:
    """Every objection, whole. Empty if there is none."""
    items = "\n".join(item_markdown(view, each, style) for each in view.table.objections)
    return f"{items}\n\n{style.inline(gap_line(view.table))}".strip()


def item_markdown(view: PublicView, objection: Objection, style: Style, *, whole: bool = True) -> str:
    """One list item. Each duplicate stands below it in its raiser's own words, so a wrong merge hides nothing."""
    first = objection.standing[0]
    entries = [first, *(each for each in objection.entries if each is not first)]
    lines = [_entry(view, each, style, whole) for each in entries]
    title = ", ".join(f"#{each.number}" for each in objection.entries)
    return f"- **{title}** " + "\n  - ".join(lines)


def _entry(view: PublicView, entry: Entry, style: Style, whole: bool) -> str:
    name = style.inline(raiser(entry))
    remarks = [_(_CHOSEN_BY[entry.chosen_by]) if entry.chosen_by else "", str(entry.remark or "")]
    if said := quotation_of(view.table, entry):
        remarks.append(quotation_remark(view, said))
        name = style.linked(name, said)

    def words(text: str) -> str:
        return style.typed(text) if entry.person else style.inline(text if whole else _opening(text))

    line = labelled(name, words(entry.text))
    if entry.blocking:
        line = f"**{_('Blocking')}** · {line}" if entry.status == "open" else f"{_('Blocking')} · {line}"
    status = [words(entry.reason)] if entry.reason else []
    if entry.quotation:
        status.append(quoted_words(entry.quotation, style.inline))
    if status or entry.status != "open":
        line += " — " + " · ".join([f"**{_(STATUSES[entry.status])}**", *status])
    return line + style.remarks(*remarks)


def _opening(text: str) -> str:
    """The whole sentences that fit a quotation. None is cut, because its "not" may come last."""
    if len(text) <= MAX_QUOTATION_CHARS:
        return text
    *whole, _unfinished = sentence_spans(text, 0, MAX_QUOTATION_CHARS)
    opening = f"{text[: whole[-1][1]]} {GAP}" if whole else GAP
    return _("{words} (the rest is in its answer)").format(words=opening)
