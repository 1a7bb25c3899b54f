"""The form that starts a round: who responds, and how much of the conversation they read."""

from bot.core.domain import rounds
from bot.core.domain.public_view import PublicRoundtable
from bot.core.i18n import _
from bot.core.render import phrases
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, modal
from bot.slack.views.forms import fields
from bot.slack.views.forms.steering import UNREAD_LINKS


def response_round(
    table: PublicRoundtable, user_id: str, *, interjecting: bool = False, mention: str | None = None
) -> Json:
    """`mention` holds the words of the mention that the round starts from. The whole conversation is then ticked."""
    hint = _("They reach the seats as written, in this round and the later ones.")
    words = fields.text(
        "words", _("Your words"), value=mention or "", required=interjecting, hint=f"{hint} {_(UNREAD_LINKS)}"
    )
    choices = [
        _responders(table),
        _answers(table),
        *_earlier_words(table),
        *_conversation(table, is_ticked=mention is not None),
    ]
    return modal(
        _("Interject") if interjecting else _("Response round"),
        [words, *choices] if interjecting or mention else [*choices, words],
        submit=_("Start round"),
        form="interject" if interjecting else "round",
        ref=Ref(id=table.id, step=table.step),
    )


def _responders(table: PublicRoundtable) -> Json:
    choices = phrases.responder_choices(table)
    return fields.some_of(
        "responders", _("Who responds"), choices, rounds.usual_responders(table), required=True
    )


def _answers(table: PublicRoundtable) -> Json:
    answers = {
        str(turn.id): _("@{label}, round {round}").format(label=turn.label, round=turn.round)
        for turn in table.answered
    }
    latest = [str(turn.id) for turn in table.latest_answers]
    hint = _("They read these without the names. Tick none for a fresh take.")
    return fields.some_of("reads", _("What they read"), answers, latest, hint=hint)


def _earlier_words(table: PublicRoundtable) -> list[Json]:
    said = {str(each.number): phrases.words_choice(table, each) for each in rounds.earlier_words(table)}
    kept = said.keys() - map(str, rounds.words_taken_out(table))
    hint = _("Untick what no longer holds. A fresh take gets none of these.")
    return [fields.some_of("earlier_words", _("Earlier words"), said, kept, hint=hint)] if said else []


def _conversation(table: PublicRoundtable, *, is_ticked: bool) -> list[Json]:
    def box(name: str, label: str, choice: str, ticked: bool, hint: str = "") -> Json:
        return fields.some_of(name, label, {"yes": choice}, ["yes"] if ticked else [], hint=hint)

    replies = box(
        "replies",
        _("The team's replies in this thread"),
        _("Let them read those too"),
        is_ticked or table.rounds[-1].replies is not None,
        _(
            "Anything like a credential is taken out, and a seat that searches needs the asker's consent. "
            "A fresh take gets none of them."
        ),
    )
    synthesis = box("synthesis", _("The synthesis"), _("Let them read it too"), is_ticked)
    return [synthesis, replies] if table.synthesis else [replies]
