"""The forms that start and steer a roundtable, and the private offer that leads to them."""

from collections.abc import Sequence

from bot.config import SeatConfig
from bot.core.errors import Refusal
from bot.core.formatting import listing, shorten
from bot.core.i18n import N_, _, ngettext
from bot.engine.create import NO_SEATS, ROLES, ChannelRoster
from bot.slack.client.api import Json
from bot.slack.views import form_fields as fields
from bot.slack.views.blocks import Ref, actions, button, context, link, modal, safe, section, sections
from bot.slack.views.controls import action_button
from bot.slack.views.private import seat_kind
from bot.slack.views.text import literal, typed_blocks
from bot.sources.models import Source
from bot.table import rounds
from bot.table.actions import GET_RECORD, RESPONSE_ROUND, SYNTHESIZE_WITH_REPLIES
from bot.table.models import StandingContext, Turn
from bot.table.public_view import PublicRoundtable
from bot.table.wording import responder_choices, words_choice
from bot.text.command import MAX_PARTICIPANTS, MIN_PARTICIPANTS
from bot.text.typed import excerpt

STANDING_HINT_CHARS = 300

# Translators: An option in a form. At most 75 characters.
_SWITCHES = {
    "auto": N_("Go straight to the synthesis"),
    "sealed": N_("Sealed: the team states its positions first"),
    "pictures": N_("Also send the pictures inside PDFs, Word files and slides"),
}


UNREAD_LINKS = N_("Links and files are not read here: bring them in with Add source.")
MAX_SHOWN_PROMPT = 20_000
PASTE_FIELDS = ("answer", "answer_2", "answer_3")

# The `item` of a button whose round also reads the synthesis and the replies. Older offers promised neither.
WITH_CONVERSATION = 1


def start(channel_roster: ChannelRoster, *, links: str = "") -> Json:
    """`links` are sources that the person has chosen already, so their field is in sight."""
    assert channel_roster.channel
    if not channel_roster.allowed:
        raise Refusal(_(NO_SEATS))
    hint = _("Links are read as sources. Attach anything over {limit:,} characters as a file.")
    ref = Ref(key=channel_roster.channel.id)
    blocks = [
        fields.text("question", _("Question"), required=True, hint=hint.format(limit=fields.MAX_INPUT)),
        fields.links(links) if links else None,
        fields.files(),
        fields.text("options", _("Options"), hint=_("If it is a choice: 2 to 8, one to a line.")),
        fields.more_button(ref),
    ]
    return modal(_("New roundtable"), blocks, submit=_("Ask"), form="start", ref=ref)


def rest_of_start(channel_roster: ChannelRoster) -> list[Json]:
    """The fields behind More."""
    seats, standing = seat_choices(channel_roster.allowed), channel_roster.settings.standing_context
    searchers = {seat.label: f"@{seat.label}" for seat in channel_roster.allowed if seat.route == "api"}
    hosts = seat_choices(channel_roster.possible_hosts)
    panels = {str(size): ", ".join(ROLES[:size]) for size in range(MIN_PARTICIPANTS, MAX_PARTICIPANTS + 1)}
    blocks = [
        fields.text("criteria", _("Criteria"), hint=_("To compare the options by: up to 6, one to a line.")),
        fields.text("context", _("Context"), hint=_("Facts only. An opinion here would sway the answers.")),
        _standing_context_box(standing) if standing else None,
        fields.links(),
        fields.some_of(
            "seats", _("Seats"), seats, [seat.label for seat in channel_roster.default], required=True
        )
        if seats
        else None,
        fields.some_of("search", _("Web search"), searchers) if searchers else None,
        fields.one_of("roles", _("Roles"), {"0": _("None: each seat speaks for itself"), **panels}),
        fields.one_of("host", _("Host"), hosts, hint=_("The model that writes the synthesis."))
        if hosts
        else None,
        fields.text("language", _("Language"), limit=40, lines=False, hint=_("By default, the question's.")),
        fields.some_of("switches", _("Settings"), {value: _(label) for value, label in _SWITCHES.items()}),
        fields.field("deadline", _("Sealed until"), "datetimepicker", hint=_("By default, a day from now.")),
    ]
    return [each for each in blocks if each]


def seat_choices(seats: list[SeatConfig]) -> dict[str, str]:
    return {seat.label: f"@{seat.label} ({seat_kind(seat)})" for seat in seats}


def _standing_context_box(standing: StandingContext) -> Json:
    """It is never ticked beforehand, because nothing enters a packet that the asker did not choose."""
    hint = shorten(standing.text, STANDING_HINT_CHARS)
    return fields.checkbox("standing_context", standing.title, _("Give it to the seats"), hint=hint)


def paste(
    table: PublicRoundtable, turn: Turn, prompt: str | None, files: Sequence[tuple[str, str]] = ()
) -> Json:
    """Without a `prompt`, it was too long to show here, and goes to the person as a file.

    `files` are the names and links of the sources that have pictures.
    """
    run = _("*1. Run this prompt* in a new chat with {family}.")
    too_long = context(_("It is too long for this window, so I am sending it to you as a file, in a DM."))
    how = _("*2. Paste the answer.* A field holds 3,000 characters: go on in the next, or upload a file.")
    blocks = [
        section(run.format(family=safe(table.participant(turn.label).family))),
        *([block for blocks in literal(prompt) for block in blocks] if prompt else [too_long]),
        *_files_to_attach(files),
        section(how),
        *_answer_fields(),
    ]
    ref = Ref(id=table.id, item=turn.id)
    return modal(_("Paste answer"), blocks, submit=_("Post answer"), form="paste", ref=ref)


def replace_paste(table: PublicRoundtable, turn: Turn) -> Json:
    line = _("*Paste the whole answer of @{label} again.* The earlier text is erased.")
    blocks = [section(line.format(label=safe(turn.label))), *_answer_fields()]
    ref = Ref(id=table.id, item=turn.id)
    return modal(_("Replace answer"), blocks, submit=_("Post answer"), form="replace_paste", ref=ref)


def _answer_fields() -> list[Json]:
    first, *more = PASTE_FIELDS
    return [
        fields.text(first, _("Answer")),
        *(
            fields.text(name, _("Answer, part {number}").format(number=number))
            for number, name in enumerate(more, 2)
        ),
        fields.field("file", _("Answer as a file"), "file_input", max_files=1),
    ]


def sources(table: PublicRoundtable, user_id: str) -> Json:
    blocks = [context(_("New evidence reaches later rounds only. Earlier answers stay as they are."))]
    blocks += [fields.links(), fields.files()]
    return modal(_("Add source"), blocks, submit=_("Add"), form="sources", ref=Ref(id=table.id))


def take_out(table: PublicRoundtable, removable: Sequence[Source]) -> Json:
    """The sources that are holding up the table are ticked."""
    choices = {str(source.id): str(source.name) for source in removable}
    waiting = [str(source.id) for source in removable if source.from_round is None]
    hint = _("Later rounds will not get them. Earlier answers stay as they are.")
    field = fields.some_of("sources", _("Sources to take out"), choices, waiting, required=True, hint=hint)
    ref = Ref(id=table.id, step=table.step)
    return modal(_("Take out source"), [field], submit=_("Take out"), form="take_out", ref=ref)


def brief(table: PublicRoundtable, user_id: str) -> Json:
    field = fields.text(
        "brief", _("Topic brief"), value=str(table.brief.text) if table.brief else "", required=True
    )
    return modal(
        _("Edit brief"), [field], submit=_("Continue"), form="brief", ref=Ref(id=table.id, step=table.step)
    )


def _files_to_attach(files: Sequence[tuple[str, str]]) -> list[Json]:
    lines = [f"• {link(url, name) if url else safe(name, 200)}" for name, url in files]
    ask = _("*Attach these files too*, since the other seats are given their pictures:")
    return sections([ask, *lines]) if files else []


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
    choices = responder_choices(table)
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
    said = {str(each.number): words_choice(table, each) for each in rounds.earlier_words(table)}
    kept = said.keys() - map(str, rounds.words_taken_out(table))
    hint = _("Untick what no longer holds. A fresh take gets none of these.")
    return [fields.some_of("earlier_words", _("Earlier words"), said, kept, hint=hint)] if said else []


def _conversation(table: PublicRoundtable, *, is_ticked: bool) -> list[Json]:
    replies = fields.checkbox(
        "replies",
        _("The team's replies in this thread"),
        _("Let them read those too"),
        ticked=is_ticked or table.rounds[-1].replies is not None,
        hint=_(
            "Anything like a credential is taken out, and a seat that searches needs the asker's consent. "
            "A fresh take gets none of them."
        ),
    )
    synthesis = fields.checkbox("synthesis", _("The synthesis"), _("Let them read it too"), ticked=is_ticked)
    return [synthesis, replies] if table.synthesis else [replies]


def offer(
    table: PublicRoundtable, words: str, replies: int, ref: Ref, first_buttons: list[Json | None]
) -> list[Json]:
    """`ref` names the memo that holds the words, and `replies` is how many the team has written.

    It answers a mention in a roundtable's own thread. Nothing runs until a button is pressed.
    """
    if not RESPONSE_ROUND.is_offered(table):
        wait = _("A round can start once the table is open. Mention me again then.")
        return [section(wait), actions(*first_buttons, action_button(GET_RECORD, table))]
    start = ref.model_copy(update={"item": WITH_CONVERSATION})
    choices = _(
        "*Put that to the table?* The Host can answer it from what has been said. "
        "In a round the seats respond, having read {material}."
    )
    return [
        section(choices.format(material=_material(table, replies))),
        *typed_blocks(excerpt(words, 600, 12)),
        actions(
            *first_buttons,
            button(RESPONSE_ROUND.label_for(table).text, "accept_offer", start),
            button(_("Adjust the round"), "offer_round_form", ref)
            if len(words) <= fields.MAX_INPUT
            else None,
            action_button(SYNTHESIZE_WITH_REPLIES, table),
        ),
        context(_(UNREAD_LINKS)),
    ]


def _material(table: PublicRoundtable, replies: int) -> str:
    read = [_("the latest answers")]
    if table.synthesis:
        read.append(_("the synthesis"))
    if replies:
        phrase = ngettext("{count} reply in this thread", "{count} replies in this thread", replies)
        read.append(phrase.format(count=replies))
    return listing(read)
