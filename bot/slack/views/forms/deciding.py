"""The forms for a position and a decision."""

import hashlib
from collections.abc import Sequence

from bot.core.domain.decisions import settling_tests
from bot.core.domain.public_view import PublicRoundtable
from bot.core.domain.team import Decision
from bot.core.i18n import _, pgettext
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, context, modal
from bot.slack.views.forms import fields

VIEW_CHARS = 300
REASON_CHARS = 1000
DECISION_CHARS = 2000


def position(table: PublicRoundtable, user_id: str) -> Json:
    mine = next((each for each in table.latest_positions if each.by.id == user_id), None)
    who_sees = _("It stays sealed until the reveal.") if table.sealed else _("The thread will show it.")
    blocks = [
        fields.text(
            "view",
            _("What would you do?"),
            value=mine.view if mine else "",
            limit=VIEW_CHARS,
            lines=False,
            required=True,
        ),
        fields.text("reason", _("Why?"), value=mine.reason if mine else "", limit=REASON_CHARS),
        context(
            who_sees
            + " "
            + _("No model is given it, unless someone quotes it or uses this thread as a source.")
        ),
    ]
    return modal(_("Add my position"), blocks, submit=_("Add"), form="position", ref=Ref(id=table.id))


def decision(table: PublicRoundtable, user_id: str, supersedes: Sequence[Json] = ()) -> Json:
    """An amendment starts from the decision that stands. `supersedes` is the menu of earlier decisions."""
    old = table.decision or Decision(by=table.asker, at=table.now, what="", owner=table.asker)
    blocks = [
        fields.text("what", _("What was decided"), value=old.what, limit=DECISION_CHARS, required=True),
        fields.text("why", _("Why"), value=old.why, limit=DECISION_CHARS),
        fields.field(
            "owner",
            _("Owner"),
            "users_select",
            required=True,
            initial_user=old.owner.id if old.what else user_id,
        ),
        fields.field(
            "revisit",
            _("Revisit on"),
            "datepicker",
            initial_date=old.revisit_on and old.revisit_on.isoformat(),
            hint=_revisit_hint(old),
        ),
        fields.field(
            "dissenters",
            _("Who dissents"),
            "multi_users_select",
            initial_users=[p.id for p in old.dissenters],
        ),
        fields.text("dissent", _("Their objection"), value=old.dissent, limit=DECISION_CHARS),
        *supersedes,
    ]
    if tests := settling_tests(table):
        choices = {test_value(test): test for test in tests}
        blocks += [  # An option's label is short, so each test stands whole above its due date.
            fields.some_of(
                "tests", _("Tests that someone will run"), choices, [test_value(test) for test in old.tests]
            ),
            fields.field(
                "tester",
                _("Who runs them"),
                "users_select",
                initial_user=old.tester and old.tester.id,
                hint=_("By default, the owner. On a test's due date, I ask them what it showed."),
            ),
            *(_due_date(test, old) for test in tests),
        ]
    return modal(
        _("Amend decision") if table.decision else _("Record decision"),
        blocks,
        submit=pgettext("verb", "Record"),
        form="decision",
        ref=Ref(id=table.id, item=len(table.decisions)),
    )


def _revisit_hint(old: Decision) -> str:
    if old.reminded and old.revisited:
        return _("This revisit is done. Choose a new date to be asked again.")
    return _("That morning, in the owner's time zone, I ask how it turned out.")


def _due_date(test: str, old: Decision) -> Json:
    due_on = old.promised_tests[test].due_on if test in old.tests else None
    label = _("Due date: {test}").format(test=test)
    return fields.field(due_field(test), label, "datepicker", initial_date=due_on and due_on.isoformat())


def due_field(test: str) -> str:
    return f"due:{test_value(test)}"


def test_value(test: str) -> str:
    """Names a test by its words, so that a choice still means the same if a new synthesis comes meanwhile."""
    return hashlib.sha256(test.encode()).hexdigest()[:12]
