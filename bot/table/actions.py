"""The table of actions: everything that a person can do to a roundtable.

Slack's buttons and the terminal's menus are both drawn from this table, and hold no rules of their own.
A feature defines its own actions in its `rules.py`.
"""

from dataclasses import replace
from operator import itemgetter

from bot.core.features import feature_parts
from bot.core.formatting import shorten
from bot.core.i18n import N_, _
from bot.decisions.rules import RECORD_OUTCOME
from bot.sources.rules import add_sources
from bot.synthesis.rules import has_next_host, skip_host
from bot.table import gates, rounds, steering
from bot.table.action import (
    ANY_STAGE,
    ENDED,
    GATHERING_ANSWERS,
    READY_FOR_A_ROUND,
    Action,
    AnyAction,
    Label,
    Requirement,
    always,
    anyone,
    asker,
    deleters,
    during,
)
from bot.table.models import Gate
from bot.table.roundtable import RoundtableState, Stage

MAX_BUTTONS = 4
WARNING_QUESTION_CHARS = 70


_ANSWERED = N_("That has already been answered.")


def _approve_label(table: RoundtableState) -> Label:
    if table.gate is Gate.CREDENTIAL:
        return Label(N_("Send anyway"), "y")
    return Label(N_("Allow search"), "y") if table.gate is Gate.SEARCH else Label(N_("Continue"), "c")


def _decline_label(table: RoundtableState) -> Label:
    if table.awaits_credential_check:
        return Label(N_("Cancel"), "n")
    return Label(N_("Disable seat") if table.gate is Gate.SEARCH else N_("Leave it out"), "n")


def _lacks_answers(table: RoundtableState) -> bool:
    return table.stage in GATHERING_ANSWERS or not table.has_quorum


def _awaits_steering(table: RoundtableState) -> bool:
    stopped_early = table.stage is Stage.STOPPED and not (table.concluded or table.decision)
    return stopped_early or table.stage in (Stage.OPEN, Stage.HOST_FAILED)


def _invites_a_round(table: RoundtableState) -> bool:
    """After a revision, the team decides or revises again."""
    return _awaits_steering(table) and not table.is_just_revised


def _delete_warning(table: RoundtableState) -> str:
    """It names the question, unless that is one that must not be shown."""
    if table.decision:
        what = _("the stored roundtable, its decision and any outcome, the bot's messages and the record")
    else:
        what = _("the stored roundtable, the bot's messages and the record")
    if table.is_withdrawn or table.awaits_credential_check:
        warning = _("This removes, for good, {what}.").format(what=what)
    else:
        question = shorten(table.question, WARNING_QUESTION_CHARS)
        warning = _("This removes “{question}” for good: {what}.").format(question=question, what=what)
    return (
        f"{warning} {_('The git archive keeps its copy in its history.')}" if table.archive_done else warning
    )


APPROVE = Action(
    id="approve",
    label=_approve_label,
    transition=gates.approve,
    stages=[Stage.ASKING],
    who=asker(N_("Only {asker}, who asked the question, can answer this.")),
    once_per_step=True,
    stale=_ANSWERED,
    main=always,
)
DECLINE = replace(
    APPROVE,
    id="decline",
    label=_decline_label,
    transition=gates.decline,
    requires=Requirement(
        gates.can_be_declined, N_("This question can only be confirmed. To end the roundtable, stop it.")
    ),
)
EDIT_BRIEF = Action(
    id="edit_brief",
    label=Label(N_("Edit brief"), "e"),
    transition=gates.edit_brief,
    stages=[Stage.ASKING],
    requires=Requirement(lambda table: table.gate is Gate.BRIEF, N_("The topic brief is already settled.")),
    who=APPROVE.who,
    once_per_step=True,
    stale=_ANSWERED,
    main=always,
)
SYNTHESIZE = Action(
    id="synthesize",
    label=lambda table: Label(N_("Synthesize again") if table.concluded else N_("Synthesize"), "s"),
    transition=steering.synthesize,
    stages=[Stage.OPEN, Stage.HOST_FAILED],
    once_per_step=True,
    reopens=True,
    offered=during(Stage.OPEN, *ENDED),
    main=_awaits_steering,
)
SYNTHESIZE_WITH_REPLIES = Action(
    id="synthesize_with_replies",
    label=Label(N_("Synthesize with our replies"), "z"),
    transition=steering.synthesize_with_replies,
    stages=READY_FOR_A_ROUND,
    once_per_step=True,
    reopens=True,
    offered=lambda table: (
        (table.stage is Stage.CONCLUDED and table.unread_replies > 0) or table.unread_positions > 0
    ),
)
SKIP_HOST = Action(
    id="skip_host",
    label=Label(N_("Skip slow Host"), "n"),
    transition=skip_host,
    stages=[Stage.SYNTHESIZING],
    requires=Requirement(has_next_host, N_("No other Host is left to take over.")),
    once_per_step=True,
)
RETRY = Action(
    id="retry",
    label=Label(N_("Retry"), "t"),
    transition=steering.retry,
    stages=[*GATHERING_ANSWERS, Stage.SEALED, Stage.OPEN, Stage.HOST_FAILED],
    requires=Requirement(steering.can_retry, N_("No seat needs a retry any more.")),
    once_per_step=True,
    reopens=True,
    main=lambda table: _lacks_answers(table) or table.stage is Stage.HOST_FAILED,
)
RESPONSE_ROUND = Action(
    id="round",
    label=Label(N_("Response round"), "r"),
    transition=rounds.start_round,
    stages=READY_FOR_A_ROUND,
    requires=rounds.HAS_RESPONDERS,
    once_per_step=True,
    reopens=True,
    main=_invites_a_round,
)
INTERJECT = replace(RESPONSE_ROUND, id="interject", label=Label(N_("Interject"), "i"))
PASTE = Action(
    id="paste",
    label=Label(N_("Paste answer"), "p"),
    transition=steering.paste,
    stages=[*GATHERING_ANSWERS, Stage.SEALED, Stage.OPEN],
    requires=Requirement(steering.pastable, steering.NO_ANSWER_NEEDED),
    reopens=True,
    main=_lacks_answers,
)
REPLACE_PASTE = Action(
    id="replace_paste",
    label=Label(N_("Replace answer"), "e"),
    transition=steering.replace_paste,
    stages=[*PASTE.stages, Stage.SYNTHESIZING, Stage.HOST_FAILED],
    requires=Requirement(steering.replaceable, steering.TOO_LATE_TO_REPLACE),
    reopens=True,
)
CONTINUE = Action(
    id="continue",
    label=lambda table: Label(N_("Skip slow seats") if steering.slow_turns(table) else N_("Continue"), "c"),
    transition=steering.continue_without_missing,
    stages=[Stage.ANSWERING, Stage.INCOMPLETE],
    once_per_step=True,
    offered=lambda table: table.has_quorum,
    main=lambda table: not steering.slow_turns(table),
)
ADD_SOURCE = Action(
    id="add_source",
    label=Label(N_("Add source"), "a"),
    transition=add_sources,
    stages=[Stage.OPEN, Stage.SEALED],
    reopens=True,
)
# It is offered where a stop cut something short that no other action takes up, such as a question for the asker.
RESUME = Action(
    id="reopen",
    label=Label(N_("Resume"), "o"),
    transition=steering.reopen,
    stages=ENDED,
    once_per_step=True,
    offered=lambda table: table.stage_if_reopened not in (Stage.OPEN, Stage.NO_QUORUM),
    main=always,
)
GET_RECORD = Action(
    id="record",
    label=Label(N_("Get record"), "g"),
    transition=steering.get_record,
    who=anyone,
    offered=during(Stage.SEALED, Stage.OPEN, *ENDED),
    main=lambda table: table.stage in ENDED and bool(table.decision and table.decision.outcome),
)
GET_ADR = Action(
    id="adr",
    label=Label(N_("Get ADR"), "adr"),
    transition=steering.get_adr,
    requires=RECORD_OUTCOME.requires,
    who=anyone,
    offered=GET_RECORD.offered,
)
STOP = Action(
    id="stop",
    label=Label(N_("Stop"), "x"),
    transition=steering.stop,
    stages=ANY_STAGE - set(ENDED),
    offered=lambda table: not table.awaits_credential_check,  # Cancel does the same for a held question.
)
DELETE = Action(
    id="delete",
    label=Label(N_("Delete"), "k"),
    transition=steering.delete,
    who=deleters,
    for_imported=True,
    offered=during(*ENDED),
    while_withdrawn=True,
    warning=_delete_warning,
)
KEEP = Action(
    id="keep",
    label=Label(N_("Keep the rest"), "y"),
    transition=steering.keep,
    requires=Requirement(lambda table: table.is_withdrawn, _ANSWERED),
    who=deleters,
    while_withdrawn=True,
)

# Actions are offered in the order of these numbers. Those of each feature's `ACTIONS` fall in between.
_OWN_ACTIONS = {
    10: DECLINE,  # Where something private is at stake, the careful answer comes first.
    20: APPROVE,
    30: EDIT_BRIEF,
    40: RESUME,
    60: SYNTHESIZE,
    70: SYNTHESIZE_WITH_REPLIES,
    80: SKIP_HOST,
    90: RETRY,
    100: INTERJECT,
    110: RESPONSE_ROUND,
    130: PASTE,
    140: REPLACE_PASTE,
    150: CONTINUE,
    250: ADD_SOURCE,
    300: GET_RECORD,
    310: GET_ADR,
    340: STOP,
    350: DELETE,
    360: KEEP,
}
_NUMBERED = [pair for each in (_OWN_ACTIONS, *feature_parts("rules", "ACTIONS")) for pair in each.items()]
# Every action by its id, in that order.
ACTIONS: dict[str, AnyAction] = {
    action.id: action for _number, action in sorted(_NUMBERED, key=itemgetter(0))
}


def offered(table: RoundtableState) -> list[AnyAction]:
    """The actions to show for a roundtable as it stands, with the obvious next steps first."""
    possible = (action for action in ACTIONS.values() if action.is_offered(table))
    return sorted(possible, key=lambda action: not action.main(table))


def next_steps(table: RoundtableState) -> list[AnyAction]:
    """The offered actions that get a button, the primary one first. All others are in one menu."""
    return [action for action in offered(table) if action.main(table)][:MAX_BUTTONS]
