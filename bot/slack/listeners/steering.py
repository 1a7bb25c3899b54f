"""The buttons and forms that steer a roundtable."""

from bot.core.domain import gates, steering
from bot.core.domain.models import Gate
from bot.core.domain.roundtable import Stage
from bot.core.domain.steering import RoundRequest
from bot.core.errors import Refusal, Stale
from bot.core.prompts.seat import material_for
from bot.slack.listeners.interaction import Interaction
from bot.slack.views.forms import steering as forms
from bot.slack.views.forms.submission import Submission
from bot.slack.views.messages.questions import private_question
from bot.sources import Unreadable


async def synthesize(act: Interaction) -> None:
    await act.apply(steering.synthesize, act.ref.step)


async def synthesize_with_replies(act: Interaction) -> None:
    await act.apply(steering.synthesize, act.ref.step, with_replies=True)
    await act.dismiss()


async def retry(act: Interaction) -> None:
    await act.apply(steering.retry, act.ref.step)


async def go_on(act: Interaction) -> None:
    await act.apply(steering.go_on, act.ref.step)


async def stop(act: Interaction) -> None:
    await act.apply(steering.stop)


async def reopen(act: Interaction) -> None:
    await act.apply(steering.reopen, act.ref.step)


async def get_record(act: Interaction) -> None:
    await act.apply(steering.get_record, act.ref.item)


async def approve(act: Interaction) -> None:
    await act.apply(gates.approve, act.ref.step)
    await act.dismiss()


async def decline(act: Interaction) -> None:
    table = await act.apply(gates.decline, act.ref.step)
    await act.dismiss()
    if table.deleted:
        typed = "\n\n".join(filter(None, [table.question, table.context]))
        await act.tell("Cancelled. Nothing was posted or sent, and nothing is kept.", give_back=typed)


async def review(act: Interaction) -> None:
    table = await act.table()
    if gates.open_gate(table, await act.person(), act.ref.step) not in gates.PRIVATE_GATES:
        raise Stale("That has already been answered.")
    question = private_question(table)
    await act.show(question.summary, question.blocks)


async def edit_brief(act: Interaction) -> None:
    table = await act.table()
    if gates.open_gate(table, await act.person(), act.ref.step) is not Gate.BRIEF:
        raise Stale("The topic brief is already settled.")
    await act.open(forms.brief(table))


async def submit_brief(act: Interaction, form: Submission) -> None:
    await act.apply(form.screened(gates.edit_brief), act.ref.step, form.text("brief"))


async def response_round(act: Interaction) -> None:
    await _open_round(act, interjecting=False)


async def interject(act: Interaction) -> None:
    await _open_round(act, interjecting=True)


async def submit_round(act: Interaction, form: Submission) -> None:
    request = RoundRequest(
        words=form.text("words"),
        responders=form.choices("responders"),
        reads=[int(turn_id) for turn_id in form.choices("reads")],
        with_synthesis=bool(form.choices("synthesis")),
    )
    await act.apply(form.screened(steering.start_round), act.ref.step, request)


async def paste(act: Interaction) -> None:
    table = await act.table()
    turn = steering.turn_to_paste(table, await act.person(), act.ref.item)
    prompt = str(material_for(await act.space.engine.store.view(table, with_sources=True), turn).prompt)
    fits = len(prompt) <= forms.MAX_SHOWN_PROMPT
    await act.open(forms.paste(table, turn, prompt if fits else None))
    if not fits:
        await act.hand_over("prompt.txt", prompt, f"The exact prompt for @{turn.label}.")


async def submit_paste(act: Interaction, form: Submission) -> None:
    parts = [form.text(name) for name in forms.PASTE_FIELDS]
    for file in form.files("file"):
        try:
            parts.append((await act.space.read_upload(file["name"], file["url_private"])).text)
        except Unreadable as reason:
            raise Refusal(f"{file['name']}: {reason}") from None
    answer = "\n".join(filter(None, parts))
    await act.apply(form.screened(steering.paste, answer), act.ref.item, answer)


async def add_source(act: Interaction) -> None:
    table = await act.table()
    steering.ensure(table, await act.person(), None, Stage.OPEN, Stage.SEALED)
    await act.open(forms.sources(table))


async def submit_sources(act: Interaction, form: Submission) -> None:
    sources = act.space.sources_in(form.links("links"), form.files("files"), await act.person())
    if not sources:
        raise Refusal("Give a link or a file.")
    await act.apply(form.screened(steering.add_sources), sources)


async def _open_round(act: Interaction, *, interjecting: bool) -> None:
    table = await act.table()
    steering.ensure(table, await act.person(), act.ref.step, Stage.OPEN, Stage.HOST_FAILED)
    await act.open(forms.response_round(table, interjecting=interjecting))
