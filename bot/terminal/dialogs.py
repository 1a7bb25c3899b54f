"""The dialogs that collect an action's arguments. Each returns them, or None if the person backs out."""

import tempfile

from bot.core.features import feature_entries
from bot.core.i18n import _
from bot.sources.models import Source
from bot.sources.rules import TAKE_OUT_SOURCE, removable_by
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


async def take_out_source(dialog: Dialog) -> list[int] | None:
    sources = removable_by(dialog.table, dialog.table.asker.id)
    waiting = [each.id for each in sources if each.from_round is None]
    names = {each.id: str(each.name) for each in sources}
    chosen = await dialog.keyboard.several(_("Take out which?"), names, waiting)
    return chosen or None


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
    if len(turns) == 1:
        return turns[0]
    names = {turn.id: f"@{turn.label}" for turn in turns}
    chosen = await dialog.keyboard.several(_("Which seat?"), names, [turns[0].id])
    return dialog.table.turns[chosen[0]] if chosen else None


async def add_source(dialog: Dialog) -> list[Source] | None:
    typed = await dialog.keyboard.line(_("A link, or the path of a file: "))
    return typed_sources(typed) if typed else None


async def _round(dialog: Dialog, words: str | None) -> RoundRequest | None:
    table, choose = dialog.table, dialog.keyboard.several
    responders = await choose(_("Who responds?"), responder_choices(table), rounds.usual_responders(table))
    if not responders:
        return None
    names: dict[int | None, str] = {  # By turn, and under None, the synthesis.
        turn.id: _("@{label}, round {round}").format(label=turn.label, round=turn.round)
        for turn in table.answered
    }
    if table.synthesis:
        names[None] = _("The synthesis")
    latest = [turn.id for turn in table.answered if turn in table.latest_answers]
    reads = await choose(_("What do they read?"), names, latest)
    return RoundRequest(
        without_words=await _words_to_take_out(dialog) if reads else None,
        words=words or await dialog.keyboard.text(_("Any words of your own: ")),
        responders=responders,
        reads=[each for each in reads if each is not None],
        with_synthesis=None in reads,
    )


async def _words_to_take_out(dialog: Dialog) -> list[int]:
    said = {each.number: words_choice(dialog.table, each) for each in rounds.earlier_words(dialog.table)}
    holding = [number for number in said if number not in rounds.words_taken_out(dialog.table)]
    kept = await dialog.keyboard.several(_("Which earlier words still hold?"), said, holding) if said else []
    return [number for number in said if number not in kept]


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
    **feature_entries("terminal", "DIALOGS"),
}
