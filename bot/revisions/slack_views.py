"""Check revision in Slack: its form, and its result in the thread."""

from bot.core.i18n import _
from bot.core.value import fingerprint
from bot.revisions import versions
from bot.revisions.models import Revision
from bot.revisions.wording import headline, result_markdown, revision_section
from bot.slack.client.api import Json
from bot.slack.views import form_fields as fields
from bot.slack.views.blocks import Ref, context, modal, safe, section
from bot.slack.views.post import Message, Post, long_text
from bot.slack.views.text import inline
from bot.table.public_view import PublicRoundtable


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


def revision_post(table: PublicRoundtable, key: str, revision: Revision) -> Post:
    """A late answer, or a merge of duplicates, amends it."""
    return Post(
        key, lambda: _result(table, revision), revision=fingerprint(revision_section(table, revision))
    )


def _result(table: PublicRoundtable, revision: Revision) -> list[Message]:
    title = headline(table, revision)
    markdown = result_markdown(table, revision, inline)
    return long_text(markdown, [section(f"*{safe(title)}*")], context(_("continued")))
