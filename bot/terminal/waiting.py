"""What a roundtable is waiting for, in words, and the flags that answer in the asker's place."""

from bot.core.domain import actions, gates
from bot.core.domain.actions.action import as_asker
from bot.core.domain.arguments import NoArguments
from bot.core.domain.events import BriefSettled
from bot.core.domain.models import Gate, Status
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.state import WORKING, Stage
from bot.core.formatting import labels
from bot.core.i18n import N_, _
from bot.core.notices.absences import NoSynthesis
from bot.core.punctuation import labelled
from bot.core.render import phrases
from bot.core.stored_text import brief_text, source_name
from bot.engine.engine import Transition
from bot.terminal.order import Answers
from bot.terminal.screen import source_lines

_GATE_ADVICE = {
    Gate.CREDENTIAL: N_("If that is a false alarm, add --allow-credential."),
    Gate.SOURCES: N_("To go on with that, add --accept-sources."),
    Gate.SEARCH: N_("Add --allow-search, or --no-search to go on without that seat."),
}
_STAGE_ADVICE = {
    Stage.SEALED: N_("To reveal them, add --reveal."),
    Stage.NO_QUORUM: N_("To run the failed seats again, resume with --retry."),
    Stage.HOST_FAILED: N_("To ask the Host again, resume with --retry."),
}


def is_busy(table: Roundtable) -> bool:
    """Whether something is running, so that the roundtable will move without anyone's help."""
    if table.stage is Stage.ANSWERING:
        return any(table.participant(turn.label).route == "api" for turn in table.turns_with(Status.PENDING))
    return table.stage in WORKING or bool(table.drafts_to_confirm or table.inquiries_to_answer)


def situation(table: Roundtable) -> str:
    match table.stage:
        case Stage.ASKING:
            return _question(table)
        case Stage.ANSWERING:
            return _("Waiting for {seats}.").format(
                seats=labels(turn.label for turn in table.turns_with(Status.PENDING))
            )
        case Stage.NO_QUORUM:
            return phrases.shortfall(table)
        case Stage.INCOMPLETE:
            return _("No answer from {seats}.").format(
                seats=phrases.failures(table.turns_with(Status.FAILED))
            )
        case Stage.SEALED:
            return _("The answers are in, and sealed.")
        case Stage.OPEN:
            return _(
                "The answers are in. The Host can set them side by side, or the seats can respond first."
            )
        case Stage.HOST_FAILED if table.failed_draft and table.failed_draft.problem:
            return str(NoSynthesis(problem=table.failed_draft.problem))
        case Stage.CONCLUDED:
            return (
                _("The decision is recorded.")
                if table.decision
                else _("A roundtable only advises. You decide.")
            )
        case Stage.STOPPED:
            return _("The roundtable was stopped.")
        case _:
            return _("Work is under way.")


def advice(table: Roundtable) -> str:
    """Tell a run that nobody attends how to get past this point."""
    flag = (
        _GATE_ADVICE.get(table.gate) if table.gate and not table.stopped else _STAGE_ADVICE.get(table.stage)
    )
    flag = flag and _(flag)
    if table.gate is Gate.CREDENTIAL and "--allow-unchecked" in (needed := _missing_flags(table, Answers())):
        flag = _("To send them anyway, add {flags}.").format(flags=" ".join(needed))
    return f"{situation(table)}\n{flag or _('To go on, resume it on a terminal.')}"


def by_flag(table: Roundtable, answers: Answers) -> Transition | None:
    if table.stage is Stage.SEALED and answers.reveal:
        return as_asker(actions.REVEAL, table, NoArguments())
    if table.stage is not Stage.ASKING:
        return None
    approves = {
        Gate.CREDENTIAL: not _missing_flags(table, answers) or None,
        Gate.SOURCES: answers.accept_sources or None,
        Gate.SEARCH: answers.search,
    }
    if table.gate is None or (verdict := approves.get(table.gate)) is None:
        return None
    return as_asker(actions.APPROVE if verdict else actions.DECLINE, table, NoArguments())


def _missing_flags(table: Roundtable, answers: Answers) -> list[str]:
    """The flags that it would take to pass the credential check. Neither stands in for the other."""
    held = gates.concerned(table, Gate.CREDENTIAL)
    found = table.awaits_credential_check or any(source.credential for source in held)
    unchecked = any(source.has_unchecked_pictures for source in held)
    needed = {
        "--allow-credential": found and not answers.allow_credential,
        "--allow-unchecked": unchecked and not answers.allow_unchecked,
    }
    return [flag for flag, is_needed in needed.items() if is_needed]


def unsteered(table: Roundtable) -> Transition | None:
    """What `--auto` does for a resumed roundtable that was opened without it."""
    if table.stage is Stage.ASKING and table.gate is Gate.BRIEF:
        return _skip_brief
    action = {Stage.INCOMPLETE: actions.CONTINUE, Stage.OPEN: actions.SYNTHESIZE}.get(table.stage)
    return as_asker(action, table, NoArguments()) if action else None


def _skip_brief(table: Roundtable) -> None:
    table.auto = True
    table.add_event(BriefSettled(at=table.now))


def _question(table: Roundtable) -> str:
    if table.awaits_credential_check:
        return _("Your question seems to hold {kind}. Nothing has been stored or sent.").format(
            kind=_(str(table.credential))
        )
    match table.gate:
        case Gate.CREDENTIAL:
            held = gates.concerned(table, Gate.CREDENTIAL)
            found = (labelled(f"- {source_name(each.name)}", phrases.secret_concern(each)) for each in held)
            if gates.holds_only_unchecked_pictures(table):
                return "\n".join(
                    [_("A picture could not be checked for secrets. No seat has been sent it."), *found]
                )
            return "\n".join([_("A source seems to hold a credential. No seat has been sent it."), *found])
        case Gate.SEARCH:
            seats = labels(each.label for each in gates.searchers(table))
            return _("May {seats} search the web? {concern}").format(
                seats=seats, concern=gates.search_concern(table)
            )
        case Gate.BRIEF if table.brief:
            return _("Is this the decision? The panel gets this brief beside your question.\n{brief}").format(
                brief=brief_text(table.brief.text)
            )
        case _:
            return _("This is what the seats would get:\n{sources}").format(
                sources=source_lines(gates.new_sources(table))
            )
