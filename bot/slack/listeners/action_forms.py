"""The forms that collect an action's arguments: how each is opened, and how it is read once submitted."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

from bot.core.domain import actions, steering, taking_out
from bot.core.domain.actions.action import A, Action
from bot.core.domain.arguments import (
    ChosenSources,
    EditedBrief,
    NewInquiry,
    NewPosition,
    NewSources,
    PastedAnswer,
    RoundRequest,
)
from bot.core.domain.public_view import PublicRoundtable
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.source import Source
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.prompts.seat import material_for
from bot.core.text.typed import joined
from bot.slack.client.api import Json, Rejected
from bot.slack.evidence.links import file_id, upload_source
from bot.slack.listeners import outcomes
from bot.slack.listeners.home import refresh_later
from bot.slack.listeners.interaction import Interaction
from bot.slack.views.forms import deciding as deciding_forms
from bot.slack.views.forms import outcomes as outcome_forms
from bot.slack.views.forms import steering as steering_forms
from bot.slack.views.forms.fields import MAX_INPUT
from bot.slack.views.forms.rounds import response_round
from bot.slack.views.forms.submission import Submission
from bot.sources import Unreadable

Show = Callable[[Interaction, Roundtable], Awaitable[None]]


@dataclass(frozen=True)
class ActionForm(Generic[A]):
    """The modal for one action. The action's rules are checked when it opens, and again when it is submitted."""

    id: str  # Slack's callback id.
    action: Action[A]
    show: Show
    read: Callable[[Interaction, Submission], Awaitable[A]]
    on_home: bool = False  # The Home tab can open it, and so is drawn again after a submission.

    async def open(self, act: Interaction) -> None:
        await self.show(act, await act.checked(self.action))

    async def submit(self, act: Interaction, form: Submission) -> None:
        arguments = await self.read(act, form)
        overruled = form.check_for_credentials(arguments.text_from_files)
        await act.perform(self.action, arguments, overrules_credential_check=overruled)
        if self.on_home:
            refresh_later(act)


def _showing(draw: Callable[[PublicRoundtable, str], Json]) -> Show:
    """For a form that is drawn from the public roundtable and the id of the user who opens it."""

    async def show(act: Interaction, table: Roundtable) -> None:
        await act.open(draw(PublicRoundtable.of(table), act.user_id))

    return show


async def _read_brief(act: Interaction, form: Submission) -> EditedBrief:
    return EditedBrief(text=form.text("brief"))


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


async def _read_inquiry(act: Interaction, form: Submission) -> NewInquiry:
    return NewInquiry(question=form.text("question"), request_id=form.id)


async def _show_take_out(act: Interaction, table: Roundtable) -> None:
    """The person sees the names of sources that are still held back, but only of their own."""
    sources = taking_out.removable_by(table, act.user_id)
    await act.open(steering_forms.take_out(PublicRoundtable.of(table), sources))


async def _read_take_out(act: Interaction, form: Submission) -> ChosenSources:
    return ChosenSources(ids=[int(source_id) for source_id in form.choices("sources")])


async def _show_paste(act: Interaction, table: Roundtable) -> None:
    turn = steering.turn_to_paste(table, await act.person(), act.ref.item)
    view = await act.space.engine.store.prompt_view(table)
    prompt = str(material_for(view, turn).prompt)
    with_pictures = [source for source in table.sources_for(turn.round) if source.pictures]
    links = await asyncio.gather(*(_link_to(act, source) for source in with_pictures))
    files = [(source.name, link) for source, link in zip(with_pictures, links, strict=True)]
    fits = len(prompt) <= steering_forms.MAX_SHOWN_PROMPT
    await act.open(steering_forms.paste(view.table, turn, prompt if fits else None, files))
    if not fits:
        await act.hand_over("prompt.txt", prompt, _("The exact prompt for @{seat}.").format(seat=turn.label))


async def _show_replace_paste(act: Interaction, table: Roundtable) -> None:
    turn = steering.turn_to_replace(table, await act.person(), act.ref.item)
    await act.open(steering_forms.replace_paste(PublicRoundtable.of(table), turn))


async def _link_to(act: Interaction, source: Source) -> str:
    """Where a person can open a source. It is empty if Slack no longer has the file."""
    if source.location != file_id(source.location):
        return source.location
    try:
        return str(
            (await act.space.api.call_with_retry("files.info", file=source.location))["file"]["permalink"]
        )
    except Rejected:
        return ""


async def _read_paste(act: Interaction, form: Submission) -> PastedAnswer:
    parts = [joined([form.text(name) for name in steering_forms.PASTE_FIELDS], MAX_INPUT)]
    for file in form.files("file"):
        upload = upload_source(file, await act.person())
        try:
            reading = await act.space.read_upload(upload.name, upload.location)
        except Unreadable as reason:
            raise Refusal(f"{upload.name}: {reason}") from None
        if reading.pictures:  # Recognition could change the seat's words.
            raise Refusal(_("{name} is a picture. Paste the answer as text.").format(name=upload.name))
        parts.append(reading.text)
    return PastedAnswer(turn=act.ref.item, text="\n".join(filter(None, parts)))


async def _read_sources(act: Interaction, form: Submission) -> NewSources:
    return NewSources(
        sources=act.space.sources_in(form.links("links"), form.files("files"), await act.person())
    )


async def _read_position(act: Interaction, form: Submission) -> NewPosition:
    return NewPosition(view=form.text("view"), reason=form.text("reason"))


ACTION_FORMS: tuple[ActionForm[Any], ...] = (
    ActionForm("brief", actions.EDIT_BRIEF, _showing(steering_forms.brief), _read_brief),
    ActionForm("round", actions.RESPONSE_ROUND, _showing(response_round), _read_round),
    ActionForm(
        "interject",
        actions.INTERJECT,
        _showing(partial(response_round, interjecting=True)),
        _read_round,
    ),
    ActionForm("inquiry", actions.ASK_HOST, _showing(steering_forms.inquiry), _read_inquiry),
    ActionForm("take_out", actions.TAKE_OUT_SOURCE, _show_take_out, _read_take_out),
    ActionForm("paste", actions.PASTE, _show_paste, _read_paste),
    ActionForm("replace_paste", actions.REPLACE_PASTE, _show_replace_paste, _read_paste),
    ActionForm("sources", actions.ADD_SOURCE, _showing(steering_forms.sources), _read_sources),
    ActionForm("position", actions.ADD_POSITION, _showing(deciding_forms.position), _read_position),
    ActionForm("decision", actions.DECIDE, outcomes.show_decision, outcomes.read_decision),
    ActionForm("outcome", actions.RECORD_OUTCOME, outcomes.show_outcome, outcomes.read_outcome, on_home=True),
    ActionForm(
        "results",
        actions.RECORD_RESULTS,
        _showing(outcome_forms.results),
        outcomes.read_results,
        on_home=True,
    ),
)
FORM_OF_ACTION = {form.action: form for form in ACTION_FORMS}
