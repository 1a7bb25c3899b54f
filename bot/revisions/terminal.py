"""Check revision in the terminal: its dialog, and how its result is printed."""

import os

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.objections.terminal import count_objections_as_shown
from bot.revisions import versions
from bot.revisions.models import RevisionChecked
from bot.revisions.rules import CHECK_REVISION, NewVersion
from bot.revisions.wording import headline, result_markdown
from bot.sources.models import PIPED
from bot.table.events import Event
from bot.table.public_view import PublicView
from bot.terminal.keyboard import Dialog, Dialogs
from bot.terminal.screen import STYLE, Screen
from bot.terminal.sources import links, local_person, piped_file, typed_sources


def new_version(typed: str, replaces: str | None) -> NewVersion:
    """From a link, a path or the sign for standard input."""
    source = piped_file() if typed == PIPED else versions.the_one(typed_sources(typed))
    if replaces and os.sep in replaces and not links(replaces, local_person()):
        replaces = os.path.realpath(replaces)  # A source has its file's name, and its whole path.
    return NewVersion(source=source, replaces=replaces)


async def _ask_for_version(dialog: Dialog) -> NewVersion | None:
    table, replaces = dialog.table, versions.usual_choice(dialog.table)
    if versions.documents(table) and len(choices := versions.choices(table)) > 1:
        chosen = await dialog.keyboard.several(
            _("Which does it replace?"), choices, [replaces] if replaces else []
        )
        if not chosen:
            return None
        if len(chosen) > 1:
            raise Refusal(_("A new version replaces one source."))
        replaces = chosen[0]
    old = versions.replaced_source(table, replaces, None)
    address = old.location if old and versions.can_be_read_again(old) else ""
    typed = await dialog.keyboard.line(_("The new version's link or path: "), address)
    return NewVersion(source=versions.the_one(typed_sources(typed)), replaces=replaces) if typed else None


def show_event(screen: Screen, view: PublicView, event: Event) -> None:
    if isinstance(event, RevisionChecked):
        revision = view.table.revision_in(event.round)
        screen.heading(headline(view.table, revision))
        screen.markdown(result_markdown(view.table, revision, STYLE.inline))
        count_objections_as_shown(screen, view)


DIALOGS: Dialogs = {CHECK_REVISION: _ask_for_version}
