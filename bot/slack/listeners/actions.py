"""The listeners for the table of actions, and the forms that collect their arguments."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

from bot.core.errors import Refusal, Stale
from bot.core.features import feature_entries, feature_parts
from bot.core.i18n import _
from bot.documents.model import Unreadable
from bot.slack.client.api import Rejected, SlackError
from bot.slack.delivery.obstacles import remains_memo
from bot.slack.evidence.files import file_id, upload_source
from bot.slack.listeners.home import refresh_later, refreshing
from bot.slack.listeners.interaction import ActionForm, Handler, Interaction, showing
from bot.slack.views import forms
from bot.slack.views.blocks import Ref
from bot.slack.views.controls import confirmation, private_question
from bot.slack.views.form_fields import MAX_INPUT, Submission
from bot.slack.views.forms import WITH_CONVERSATION, offer, response_round
from bot.slack.views.text import fallback
from bot.slack.workspace import Workspace, withdraw_if_deleted
from bot.sources.models import Source
from bot.sources.rules import TAKE_OUT_SOURCE, removable_by
from bot.table import actions, gates, steering
from bot.table.action import AnyAction, PastedAnswer, RoundRequest
from bot.table.prompts import material_for
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import Roundtable
from bot.text.credentials import find_credential
from bot.text.typed import joined

OFFER_S = 86400
ANSWER_WITHIN_S = 15  # A deletion that takes longer is reported in a direct message.
GIVE_UP_AFTER_S = 1800
POLL_S = (0.05, 2)  # The first and the longest pause between looks.


async def _read_brief(act: Interaction, form: Submission) -> str:
    return form.text("brief")


async def _read_round(act: Interaction, form: Submission) -> RoundRequest:
    taken_out = [int(number) for number in form.unticked("earlier_words")]
    return RoundRequest(
        without_words=taken_out,
        replies=await act.space.replies(await act.table()) if form.choices("replies") else [],
        words=form.text("words"),
        responders=form.choices("responders"),
        reads=[int(turn_id) for turn_id in form.choices("reads")],
        with_synthesis=bool(form.choices("synthesis")),
    )


async def _show_take_out(act: Interaction, table: Roundtable) -> None:
    """The person sees the names of sources that are still held back, but only of their own."""
    sources = removable_by(table, act.user_id)
    await act.open(forms.take_out(PublicRoundtable.of(table), sources))


async def _read_take_out(act: Interaction, form: Submission) -> list[int]:
    return [int(source_id) for source_id in form.choices("sources")]


async def _show_paste(act: Interaction, table: Roundtable) -> None:
    turn = steering.turn_to_paste(table, await act.person(), act.ref.item)
    view = await act.space.engine.store.prompt_view(table)
    prompt = str(material_for(view, turn).prompt)
    with_pictures = [source for source in table.sources_for(turn.round) if source.pictures]
    links = await asyncio.gather(*(_link_to(act, source) for source in with_pictures))
    files = [(str(source.name), link) for source, link in zip(with_pictures, links, strict=True)]
    fits = len(prompt) <= forms.MAX_SHOWN_PROMPT
    await act.open(forms.paste(view.table, turn, prompt if fits else None, files))
    if not fits:
        await act.hand_over("prompt.txt", prompt, _("The exact prompt for @{seat}.").format(seat=turn.label))


async def _show_replace_paste(act: Interaction, table: Roundtable) -> None:
    turn = steering.turn_to_replace(table, await act.person(), act.ref.item)
    await act.open(forms.replace_paste(PublicRoundtable.of(table), turn))


async def _link_to(act: Interaction, source: Source) -> str:
    """Where a person can open a source. It is empty if Slack no longer has the file."""
    if source.location != file_id(source.location):
        return source.location
    with suppress(Rejected):
        info = await act.space.api.call_with_retry("files.info", file=source.location)
        return str(info["file"]["permalink"])
    return ""


async def _read_paste(act: Interaction, form: Submission) -> PastedAnswer:
    parts = [joined([form.text(name) for name in forms.PASTE_FIELDS], MAX_INPUT)]
    for file in form.files("file"):
        upload = upload_source(file, await act.person())
        try:
            reading = await act.space.read_upload(upload.english_name, upload.location)
        except Unreadable as reason:
            raise Refusal(f"{upload.name}: {reason}") from None
        if reading.pictures:  # Recognition could change the seat's words.
            raise Refusal(_("{name} is a picture. Paste the answer as text.").format(name=upload.name))
        parts.append(reading.text)
    return PastedAnswer(turn=act.ref.item, text="\n".join(filter(None, parts)))


async def _read_sources(act: Interaction, form: Submission) -> list[Source]:
    return act.space.sources_in(form.links("links"), form.files("files"), await act.person())


ACTION_FORMS: tuple[ActionForm[Any], ...] = (
    ActionForm("brief", actions.EDIT_BRIEF, showing(forms.brief), _read_brief),
    ActionForm("round", actions.RESPONSE_ROUND, showing(forms.response_round), _read_round),
    ActionForm(
        "interject",
        actions.INTERJECT,
        showing(partial(forms.response_round, interjecting=True)),
        _read_round,
    ),
    ActionForm("take_out", TAKE_OUT_SOURCE, _show_take_out, _read_take_out),
    ActionForm("paste", actions.PASTE, _show_paste, _read_paste),
    ActionForm("replace_paste", actions.REPLACE_PASTE, _show_replace_paste, _read_paste),
    ActionForm("sources", actions.ADD_SOURCE, showing(forms.sources), _read_sources),
    *chain(*feature_parts("slack_listeners", "FORMS")),
)
FORM_OF_ACTION = {form.action: form for form in ACTION_FORMS}


def _button_handler(action: AnyAction) -> Handler:
    """An action's button opens its form if it has one, and otherwise acts."""
    if form := FORM_OF_ACTION.get(action):
        return partial(_open_form, form)
    return refreshing(_OWN_HANDLERS.get(action) or partial(_press, action))


async def choose_from_menu(act: Interaction) -> None:
    """Do what the action's button would. If that changes the roundtable, new controls replace the menu."""
    if not (action := actions.ACTIONS.get(act.ref.key)):
        raise Stale(_("That button is not one of mine."))
    try:
        if action.warning:
            await act.open(confirmation(action, await act.checked(action)))
        else:
            await ACTION_BUTTONS[action.id](act)
    finally:
        if not act.took_effect:
            await act.reset_menu()


async def _open_form(form: ActionForm[Any], act: Interaction) -> None:
    await form.show(act, await act.checked(form.action))


async def submit_form(form: ActionForm[Any], act: Interaction, submission: Submission) -> None:
    arguments = await form.read(act, submission)
    # A pasted answer may have come from a file, and not from one of the form's fields.
    pasted = arguments.text if isinstance(arguments, PastedAnswer) else ""
    overruled = submission.check_for_credentials(pasted)
    await act.perform(form.action, arguments, overrules_credential_check=overruled)
    if form.on_home:
        refresh_later(act)


async def review(act: Interaction) -> None:
    """Show the asker a private question again, since Slack does not keep ephemeral messages."""
    table = await act.checked(actions.APPROVE)
    if table.gate not in gates.PRIVATE_GATES:
        raise Stale(_("That has already been answered."))
    await act.show(private_question(table))


async def _press(action: AnyAction, act: Interaction) -> None:
    await act.perform(action)
    await act.dismiss()


async def _get_record(act: Interaction) -> None:
    await withdraw_if_deleted(act.space, await act.table())  # If so, the action is refused with that reason.
    await act.perform(actions.GET_RECORD, act.ref.item)


async def _decline(act: Interaction) -> None:
    table = await act.perform(actions.DECLINE)
    await act.dismiss()
    if table.deleted:
        typed = "\n\n".join(table.asked_texts)
        await act.tell(_("Cancelled. Nothing was posted or sent, and nothing is kept."), give_back=typed)


async def _keep(act: Interaction) -> None:
    await act.perform(actions.KEEP)
    await act.tell(_("Kept. The thread will move under a new channel message."))


async def _delete(act: Interaction) -> None:
    """Success is reported only once the messages are down and the stored roundtable is gone."""
    table = await act.perform(actions.DELETE)
    if await _is_purged(act.space, table.id, within_s=ANSWER_WITHIN_S):
        await act.tell(await _deletion_report(act.space, table))
    else:
        act.space.engine.spawn(_report_later(act.space, table, act.user_id), table.id)
        await act.tell(_("Slack is slow to take the messages down. I will message you once that is done."))


async def _report_later(space: Workspace, table: Roundtable, user_id: str) -> None:
    assert table.channel
    if await _is_purged(space, table.id, within_s=GIVE_UP_AFTER_S):
        text = f"<#{table.channel.id}>: {fallback(await _deletion_report(space, table))}"
        with suppress(SlackError):
            await space.api.call_with_retry("chat.postMessage", channel=user_id, text=text)


async def _is_purged(space: Workspace, table_id: str, *, within_s: float) -> bool:
    deadline, pause_s = time.monotonic() + within_s, POLL_S[0]
    while await space.engine.store.load(table_id):
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(pause_s)
        pause_s = min(pause_s * 1.3, POLL_S[1])
    return True


async def _deletion_report(space: Workspace, table: Roundtable) -> str:
    if await space.engine.cache.get(remains_memo(table.id)):
        said = _("The stored roundtable is deleted, but Slack would not let me remove all that I posted.")
    else:
        said = _("Deleted: the stored roundtable, its reminders, my messages and the record.")
    return f"{said} {_('The git archive keeps its copy in its history.')}" if table.is_in_archive else said


# The few buttons that carry an argument, or that answer the person in private afterwards.
_OWN_HANDLERS: dict[AnyAction, Handler] = {
    actions.GET_RECORD: _get_record,
    actions.DECLINE: _decline,
    actions.DELETE: _delete,
    actions.KEEP: _keep,
}


ACTION_BUTTONS: dict[str, Handler] = {
    **{action.id: _button_handler(action) for action in actions.ACTIONS.values()},
    **feature_entries("slack_listeners", "BUTTONS"),
}


# A mention in a roundtable's own thread: the private offer that answers it, and that offer's buttons.


async def make_offer(act: Interaction, table_id: str, words: str) -> None:
    engine = act.space.engine
    table = await engine.get(table_id)
    if kind := find_credential(words):
        sentence = _(
            "That seems to hold {kind}, so I won't pass it on. If it is harmless, use Interject or Ask the Host."
        )
        raise Refusal(sentence.format(kind=_(kind)))
    ref = Ref(id=table.id, step=table.step, key=f"offer:{act.table_id}")
    await engine.cache.set_for(table.id, ref.key, words, for_s=OFFER_S)
    replies = sum(not reply.to_bot for reply in await act.space.replies(table))
    public = PublicRoundtable.of(table)
    others = [button(public, words, ref) for button in feature_parts("slack_views", "offer_button")]
    await act.show(offer(public, words, replies, ref, others))


async def start_round(act: Interaction) -> None:
    words, with_conversation = await act.offered_words(), act.ref.item == WITH_CONVERSATION
    replies = await act.space.replies(await act.checked(actions.RESPONSE_ROUND)) if with_conversation else []
    request = RoundRequest(words=words, with_synthesis=with_conversation, replies=replies)
    await act.perform(actions.RESPONSE_ROUND, request)
    await act.dismiss()


async def open_round_form(act: Interaction) -> None:
    table = PublicRoundtable.of(await act.checked(actions.RESPONSE_ROUND))
    await act.open(response_round(table, act.user_id, mention=await act.offered_words()))
