"""The form of Check revision."""

from bot.revisions.rules import CHECK_REVISION, NewVersion
from bot.revisions.slack_views import revision_form
from bot.revisions.versions import the_one
from bot.slack.listeners.interaction import ActionForm, Interaction, showing
from bot.slack.views.form_fields import Submission


async def _read_form(act: Interaction, form: Submission) -> NewVersion:
    given = act.space.sources_in(form.links("link"), form.files("file"), await act.person())
    return NewVersion(source=the_one(given), replaces=form.choice("replaces"))


FORMS = [ActionForm("revision", CHECK_REVISION, showing(revision_form), _read_form)]
