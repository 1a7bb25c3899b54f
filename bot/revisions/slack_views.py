"""Check revision in Slack: its form, and its result in the thread."""

from functools import partial

from bot.core.i18n import _
from bot.core.value import fingerprint
from bot.revisions import versions
from bot.revisions.models import Revision, RevisionChecked
from bot.revisions.wording import headline, result_markdown, revision_section
from bot.slack.client.api import Json
from bot.slack.views import form_fields as fields
from bot.slack.views.blocks import Ref, context, modal, safe, section
from bot.slack.views.post import Message, Post, long_text
from bot.slack.views.text import inline
from bot.table.events import Event
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.quotations import Address


def revision_form(table: PublicRoundtable, user_id: str) -> Json:
    documents = versions.documents(table)
    again = _("Leave both empty to read the same link again.")
    blocks = [
        fields.field("file", _("New version"), "file_input", max_files=1),
        fields.text(
            "link",
            _("Or its link"),
            lines=False,
            hint=again if any(map(versions.can_be_read_again, documents)) else "",
        ),
    ]
    if documents and len(choices := versions.choices(table)) > 1:
        blocks.append(fields.radio("replaces", _("It replaces"), choices, versions.usual_choice(table)))
    ref = Ref(id=table.id, step=table.step)
    return modal(_("Check revision"), blocks, submit=_("Check"), form="revision", ref=ref)


def event_post(view: PublicView, key: str, event: Event, address: Address) -> Post | None:
    """A late answer, or a merge of duplicates, amends the result."""
    if not isinstance(event, RevisionChecked):
        return None
    table, revision = view.table, view.table.revision_in(event.round)
    return Post(
        key, partial(_result, table, revision), revision=fingerprint(revision_section(table, revision))
    )


def _result(table: PublicRoundtable, revision: Revision) -> list[Message]:
    title = headline(table, revision)
    markdown = result_markdown(table, revision, inline)
    return long_text(markdown, [section(f"*{safe(title)}*")], context(_("continued")))
