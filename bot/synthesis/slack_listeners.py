"""The form for the Host's questions, and Show quotations, which changes nothing and so is no action."""

import asyncio

from bot.core.errors import Stale
from bot.core.i18n import _
from bot.slack.delivery.receipts import ROOT, Receipts
from bot.slack.delivery.slack_thread import SlackThread
from bot.slack.listeners.interaction import ActionForm, Handler, Interaction, showing
from bot.slack.views.form_fields import Submission
from bot.slack.views.thread import answer_key
from bot.synthesis.rules import ANSWER_QUESTIONS, NewFacts
from bot.synthesis.slack_views import SHOW_QUOTATIONS, questions_form, quotations_window


async def _show_quotations(act: Interaction) -> None:
    space, table = act.space, await act.table()
    view = await space.engine.store.view(table)
    if act.ref.item not in (draft.id for draft in view.table.visible_drafts):
        raise Stale(_("This roundtable has no such synthesis."))
    keys = [ROOT, *(answer_key(turn.id) for turn, _answer in view.answers)]
    sent = await asyncio.gather(*(space.receipt(table.id, key) for key in keys))
    assert table.channel
    thread = SlackThread(space.api, Receipts(dict(zip(keys, sent, strict=True))), table.id, table.channel.id)
    await act.open(quotations_window(view, view.table.drafts[act.ref.item], thread.address))


async def _read_facts(act: Interaction, form: Submission) -> NewFacts:
    questions = (await act.table()).drafts[act.ref.item].questions
    return NewFacts(answers={question: form.text(str(place)) for place, question in enumerate(questions)})


FORMS = [ActionForm("facts", ANSWER_QUESTIONS, showing(questions_form), _read_facts)]
BUTTONS: dict[str, Handler] = {SHOW_QUOTATIONS: _show_quotations}
