"""The dialogs that collect an action's arguments. Each returns them, or None if the person backs out."""

import tempfile

from bot.core.i18n import _
from bot.decisions.terminal import DECISION_IN_TERMINAL
from bot.inquiry.terminal import INQUIRY_IN_TERMINAL
from bot.objections.terminal import OBJECTION_IN_TERMINAL
from bot.positions.terminal import POSITION_IN_TERMINAL
from bot.revisions.terminal import REVISION_IN_TERMINAL
from bot.sources.models import Source
from bot.sources.rules import TAKE_OUT_SOURCE, ChosenSources, removable_by
from bot.synthesis.rules import ANSWER_QUESTIONS, NewFacts
from bot.table import actions, rounds, steering
from bot.table.action import AnyAction, PastedAnswer, RoundRequest
from bot.table.models import Turn
from bot.table.prompts import material_for
from bot.table.wording import responder_choices, words_choice
from bot.terminal.keyboard import Dialog, Dialogs
from bot.terminal.sources import typed_sources


async def arguments_for(dialog: Dialog, action: AnyAction) -> tuple[object, ...] | None:
    """What the asker gives with this action, once they have confirmed it."""
    if action.warning and not await dialog.keyboard.confirm(
        _("{warning} Go on?").format(warning=action.warning(dialog.table))
    ):
        return None
    if action not in DIALOGS:
        return ()
    given = await DIALOGS[action](dialog)
    return None if given is None else (given,)


async def get_record(dialog: Dialog) -> int:
    return dialog.table.record_edition


async def edit_brief(dialog: Dialog) -> str | None:
    assert dialog.table.brief
    dialog.screen.say(_("Enter saves, and Alt-Enter starts a new line."), "dim")
    text = await dialog.keyboard.text("", str(dialog.table.brief.text))
    return text or None


async def interject(dialog: Dialog) -> RoundRequest | None:
    words = await dialog.keyboard.text(_("Your words to the table: "))
    return await _round(dialog, words) if words else None


async def response_round(dialog: Dialog) -> RoundRequest | None:
    return await _round(dialog, None)


async def answer_questions(dialog: Dialog) -> NewFacts | None:
    dialog.screen.say(_("Answer what you can. Enter skips a question."), "dim")
    answers = {each: await dialog.keyboard.text(f"{each} ") for each in dialog.table.unanswered_questions}
    return NewFacts(answers=answers) if any(answers.values()) else None


async def take_out_source(dialog: Dialog) -> ChosenSources | None:
    sources = removable_by(dialog.table, dialog.table.asker.id)
    waiting = [position for position, source in enumerate(sources) if source.from_round is None]
    names = [str(each.name) for each in sources]
    chosen = await dialog.keyboard.several(_("Take out which?"), names, waiting)
    return ChosenSources(ids=[sources[position].id for position in chosen]) if chosen else None


async def paste(dialog: Dialog) -> PastedAnswer | None:
    if not (turn := await _one_of(dialog, steering.pastable(dialog.table))):
        return None
    prompt = material_for(await dialog.engine.store.prompt_view(dialog.table), turn).prompt
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="prompt-", suffix=".txt") as file:
        file.write(str(prompt))
        file.flush()
        dialog.screen.unbroken(
            _("The exact prompt for @{label} is in {path}").format(label=turn.label, path=file.name)
        )
        for source in dialog.table.sources_for(turn.round):
            if source.pictures:
                dialog.screen.unbroken(_("Attach this file too: {location}").format(location=source.location))
        text = await dialog.keyboard.text(_("Run it, paste the answer, and press Enter: "))
    return PastedAnswer(turn=turn.id, text=text) if text else None


async def replace_paste(dialog: Dialog) -> PastedAnswer | None:
    if not (turn := await _one_of(dialog, steering.replaceable(dialog.table))):
        return None
    text = await dialog.keyboard.text(_("Paste the whole answer again, and press Enter: "))
    return PastedAnswer(turn=turn.id, text=text) if text else None


async def _one_of(dialog: Dialog, turns: list[Turn]) -> Turn | None:
    labels = [f"@{turn.label}" for turn in turns]
    chosen = await dialog.keyboard.several(_("Which seat?"), labels, [0]) if len(turns) > 1 else [0]
    return turns[chosen[0]] if chosen else None


async def add_source(dialog: Dialog) -> list[Source] | None:
    typed = await dialog.keyboard.line(_("A link, or the path of a file: "))
    return typed_sources(typed) if typed else None


async def _round(dialog: Dialog, words: str | None) -> RoundRequest | None:
    table, choose = dialog.table, dialog.keyboard.several
    offered = responder_choices(table)
    seats, usual = list(offered), range(len(rounds.usual_responders(table)))
    responders = await choose(_("Who responds?"), list(offered.values()), usual)
    if not responders:
        return None
    answers = table.answered
    names = [_("@{label}, round {round}").format(label=turn.label, round=turn.round) for turn in answers]
    latest = [position for position, turn in enumerate(answers) if turn in table.latest_answers]
    reads = await choose(
        _("What do they read?"), [*names, _("The synthesis")] if table.synthesis else names, latest
    )
    return RoundRequest(
        without_words=await _words_to_take_out(dialog) if reads else None,
        words=words or await dialog.keyboard.text(_("Any words of your own: ")),
        responders=[seats[position] for position in responders],
        reads=[answers[position].id for position in reads if position < len(answers)],
        with_synthesis=len(answers) in reads,
    )


async def _words_to_take_out(dialog: Dialog) -> list[int]:
    said, out = rounds.earlier_words(dialog.table), rounds.words_taken_out(dialog.table)
    if not said:
        return []
    kept = await dialog.keyboard.several(
        _("Which earlier words still hold?"),
        [words_choice(dialog.table, each) for each in said],
        [position for position, each in enumerate(said) if each.number not in out],
    )
    return [each.number for position, each in enumerate(said) if position not in kept]


FEATURES = (
    INQUIRY_IN_TERMINAL,
    REVISION_IN_TERMINAL,
    OBJECTION_IN_TERMINAL,
    POSITION_IN_TERMINAL,
    DECISION_IN_TERMINAL,
)
DIALOGS: Dialogs = {
    actions.EDIT_BRIEF: edit_brief,
    actions.RESPONSE_ROUND: response_round,
    actions.INTERJECT: interject,
    ANSWER_QUESTIONS: answer_questions,
    TAKE_OUT_SOURCE: take_out_source,
    actions.PASTE: paste,
    actions.REPLACE_PASTE: replace_paste,
    actions.ADD_SOURCE: add_source,
    actions.GET_RECORD: get_record,
    **{action: dialog for feature in FEATURES for action, dialog in feature.dialogs.items()},
}
