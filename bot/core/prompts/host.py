"""What the Host is asked: for a topic brief, for a synthesis, and once, to repair it."""

from bot.core.domain.model_call import Prompt
from bot.core.domain.public_view import PublicView
from bot.core.domain.roundtable import RoundtableState
from bot.core.prompts import blinding, enclosed, mark_for, prompt
from bot.core.prompts.seat import interjection, language_rule
from bot.core.synthesis.parse import BriefReply, parse_reply
from bot.core.synthesis.schema import HEADINGS

MAX_BRIEF_CHARS = 2800  # It has to fit the form in which the asker edits it.


def brief_prompt(table: RoundtableState) -> Prompt:
    return Prompt(system=prompt("brief", language=language_rule(table)), user=_joined(_asked(table)))


def brief_from(reply: str) -> str:
    """The topic brief in the Host's reply, or nothing."""
    brief = parse_reply(reply, BriefReply)
    if brief is None or not brief.decision:
        return ""
    lists = {"Options": brief.options, "Criteria": brief.criteria, "Constraints": brief.constraints}
    lines = [f"{name}: {'; '.join(filter(None, items)) or 'none stated'}" for name, items in lists.items()]
    return "\n".join([f"Decision: {brief.decision}", *lines])[:MAX_BRIEF_CHARS]


def synthesis_prompt(view: PublicView, *, with_replies: bool) -> Prompt:
    table = view.table
    parts = _asked(table)
    if sources := table.sources_for(len(table.rounds)):
        parts.append(("Sources that the seats were given", "\n".join(source.name for source in sources)))
    order = blinding.shuffled(table, table.answered, reader="Host")
    for each_round in table.rounds:
        if each_round.words:
            parts.append(interjection(table, each_round))
        for turn in (turn for turn in order if turn.round == each_round.number):
            author = table.participant(turn.label)
            title = f"Seat {author.letter}{f' as {author.role}' if author.role else ''}, round {turn.round}"
            parts.append((title, blinding.masked(table, turn, view.answer(turn).text)))
    if with_replies:
        parts += [(f"Reply from {reply.author}, who is not a seat", reply.text) for reply in view.replies]
    system = prompt("host", language=language_rule(table), headings=", ".join(HEADINGS))
    return Prompt(system=system, user=_joined(parts))


def repair_prompt(original: Prompt, reply: str, problems: list[str]) -> Prompt:
    request = prompt("repair", problems="\n".join(f"- {problem}" for problem in problems))
    return Prompt(
        system=original.system, user=f"{original.user}\n\n{_joined([('Your reply', reply)])}\n\n{request}"
    )


def _asked(table: RoundtableState) -> list[tuple[str, str]]:
    parts = [
        ("User Question", table.question),
        ("Objective Context", table.context),
        ("Topic Brief", table.brief.text if table.brief else ""),
    ]
    return [(title, text) for title, text in parts if text]


def _joined(parts: list[tuple[str, str]]) -> str:
    mark = mark_for(*(title + text for title, text in parts))
    return "\n\n".join(enclosed(title, text, mark) for title, text in parts)
