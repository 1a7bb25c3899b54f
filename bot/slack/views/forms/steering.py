"""The forms that steer: a question to the Host, a pasted answer, the sources and the topic brief."""

from collections.abc import Sequence
from urllib.parse import quote

from bot.core.domain.models import Turn
from bot.core.domain.public_view import PublicRoundtable
from bot.core.domain.source import Source
from bot.core.i18n import N_, _
from bot.core.stored_text import brief_text, source_name
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, context, modal, safe, section, sections
from bot.slack.views.forms import fields
from bot.slack.views.text import literal

UNREAD_LINKS = N_("Links and files are not read here: bring them in with Add source.")
_URL_MARKS = ":/?#@!$&()*+,;=%"  # Anything else is encoded, so that an address cannot end its link.
MAX_SHOWN_PROMPT = 20_000
PASTE_FIELDS = ("answer", "answer_2", "answer_3")


def inquiry(table: PublicRoundtable, user_id: str) -> Json:
    hint = _(
        "The Host answers in the thread, from the seats' answers, the team's replies and the sources that it "
        "may read. No seat is asked."
    )
    field = fields.text("question", _("Your question about this roundtable"), required=True, hint=hint)
    return modal(_("Ask the Host"), [field], submit=_("Ask"), form="inquiry", ref=Ref(id=table.id))


def paste(
    table: PublicRoundtable, turn: Turn, prompt: str | None, files: Sequence[tuple[str, str]] = ()
) -> Json:
    """Without a `prompt`, it was too long to show here, and goes to the person as a file.

    `files` are the names and links of the sources that have pictures.
    """
    run = _("*1. Run this prompt* in a new chat with {family}.").format(
        family=safe(table.participant(turn.label).family)
    )
    shown = [block for group in literal(prompt) for block in group] if prompt else []
    blocks = [
        section(run),
        *(
            shown
            or [context(_("It is too long for this window, so I am sending it to you as a file, in a DM."))]
        ),
        *_files_to_attach(files),
        section(
            _("*2. Paste the answer.* A field holds 3,000 characters: go on in the next, or upload a file.")
        ),
        *_answer_fields(),
    ]
    return modal(
        _("Paste answer"), blocks, submit=_("Post answer"), form="paste", ref=Ref(id=table.id, item=turn.id)
    )


def replace_paste(table: PublicRoundtable, turn: Turn) -> Json:
    line = _("*Paste the whole answer of @{label} again.* The earlier text is erased.")
    blocks = [section(line.format(label=safe(turn.label))), *_answer_fields()]
    ref = Ref(id=table.id, item=turn.id)
    return modal(_("Replace paste"), blocks, submit=_("Post answer"), form="replace_paste", ref=ref)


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
    choices = {str(source.id): source_name(source.name) for source in removable}
    waiting = [str(source.id) for source in removable if source.from_round is None]
    hint = _("Later rounds will not get them. Earlier answers stay as they are.")
    field = fields.some_of("sources", _("Sources to take out"), choices, waiting, required=True, hint=hint)
    ref = Ref(id=table.id, step=table.step)
    return modal(_("Take out source"), [field], submit=_("Take out"), form="take_out", ref=ref)


def brief(table: PublicRoundtable, user_id: str) -> Json:
    field = fields.text(
        "brief", _("Topic brief"), value=brief_text(table.brief.text) if table.brief else "", required=True
    )
    return modal(
        _("Edit brief"), [field], submit=_("Continue"), form="brief", ref=Ref(id=table.id, step=table.step)
    )


def _files_to_attach(files: Sequence[tuple[str, str]]) -> list[Json]:
    lines = [
        f"• <{quote(link, safe=_URL_MARKS)}|{safe(source_name(name), 200)}>"
        if link
        else f"• {safe(source_name(name), 200)}"
        for name, link in files
    ]
    ask = _("*Attach these files too*, since the other seats are given their pictures:")
    return sections([ask, *lines]) if files else []
