"""The forms for a decision, the results of its tests and its outcome."""

import hashlib
from collections.abc import Sequence

from bot.core.i18n import _, pgettext
from bot.decisions.models import AcceptedRisk, Agenda, Decision, Outcome, Rating
from bot.decisions.outcomes import advisers
from bot.decisions.rules import settling_tests
from bot.decisions.wording import (
    change_label,
    option_question,
    outcome_question,
    promised_test,
    rating_label,
    risk_line,
    risks_warning,
    verdicts_before,
)
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, context, modal, section
from bot.slack.views.form_fields import field, more_button, radio, some_of, text
from bot.slack.views.text import clip, labelled_block
from bot.table.public_view import PublicRoundtable, PublicView

DECISION_CHARS = 2000
RISKS_CHARS = 20_000  # Slack refuses a view that is too large.
OTHER = "other"


NONE_HELD_UP = "-"


def decision(table: PublicRoundtable, agenda: Agenda, agenda_key: str = "") -> Json:
    """An amendment starts from the decision that stands. `agenda_key` names the memo that holds the agenda."""
    old = _standing_or_blank(table)
    ref = Ref(id=table.id, item=len(table.decisions), key=agenda_key)
    what = _("Details, or something else") if agenda.options else _("What was decided")
    blocks = [
        *_risks(agenda.risks),
        *([_option(table, agenda.options, old)] if agenda.options else []),
        text("what", what, value=old.typed, limit=DECISION_CHARS, required=not agenda.options),
        *([_kind_of_change()] if table.decision else []),
        text("why", _("Why"), value=old.why, limit=DECISION_CHARS),
        text("reversal", _("What would make you reverse it?"), value=old.reversal, limit=DECISION_CHARS),
        field(
            "revisit",
            _("Revisit on"),
            "datepicker",
            initial_date=old.revisit_on and old.revisit_on.isoformat(),
            hint=_revisit_hint(old),
        ),
        more_button(ref),
    ]
    title = _("Amend decision") if table.decision else _("Record decision")
    return modal(title, blocks, submit=pgettext("verb", "Record"), form="decision", ref=ref)


def more_of_decision(table: PublicRoundtable, user_id: str, supersedes: Sequence[Json] = ()) -> list[Json]:
    """The fields behind More. `supersedes` is the menu of earlier decisions."""
    old = _standing_or_blank(table)
    owner_id = old.owner.id if table.decision else user_id
    blocks = [
        field("owner", _("Owner"), "users_select", required=True, initial_user=owner_id),
        field(
            "dissenters",
            _("Who dissents"),
            "multi_users_select",
            initial_users=[p.id for p in old.dissenters],
        ),
        text("dissent", _("Their objection"), value=old.dissent, limit=DECISION_CHARS),
        *supersedes,
    ]
    if tests := settling_tests(table):
        choices = {test_value(test): test for test in tests}
        blocks += [  # An option's label is short, so each test stands whole above its due date.
            some_of(
                "tests", _("Tests that someone will run"), choices, [test_value(test) for test in old.tests]
            ),
            field(
                "tester",
                _("Who runs them"),
                "users_select",
                initial_user=old.tester and old.tester.id,
                hint=_("By default, the owner. On a test's due date, I ask them what it showed."),
            ),
            *(_due_date(test, old) for test in tests),
        ]
    return blocks


def _standing_or_blank(table: PublicRoundtable) -> Decision:
    return table.decision or Decision(by=table.asker, at=table.now, what="", owner=table.asker)


def _risks(risks: Sequence[AcceptedRisk]) -> list[Json]:
    """If they are many, each is cut to its share of the form."""
    if not risks:
        return []
    lines = ((label, clip(words, RISKS_CHARS // len(risks))) for label, words in map(risk_line, risks))
    return [section(f":warning: {risks_warning(risks)}"), *labelled_block(lines)]


def _option(table: PublicRoundtable, options: Sequence[str], old: Decision) -> Json:
    """Each is named by its place. A radio button cannot be cleared, so the last one stands for none."""
    choices = {str(place): option for place, option in enumerate(options)} | {OTHER: _("Something else")}
    chosen = str(options.index(old.option)) if old.option else None
    return radio("option", option_question(table), choices, chosen)


def _kind_of_change() -> Json:
    choices = {"correction": change_label(is_correction=True), "new": change_label(is_correction=False)}
    hint = _("An outcome stays with a corrected decision. A new decision starts without one.")
    return radio("change", _("If you changed what was decided, this is"), choices, None, hint=hint)


def _revisit_hint(old: Decision) -> str:
    if old.reminded and old.revisited:
        return _("This revisit is done. Choose a new date to be asked again.")
    return _("That morning, in the owner's time zone, I ask how it turned out.")


def _due_date(test: str, old: Decision) -> Json:
    due_on = old.promised_tests[test].due_on if test in old.tests else None
    label = _("Due date: {test}").format(test=test)
    return field(due_field(test), label, "datepicker", initial_date=due_on and due_on.isoformat())


def due_field(test: str) -> str:
    return f"due:{test_value(test)}"


def test_value(test: str) -> str:
    """Names a test by its words, so that a choice still means the same if a new synthesis comes meanwhile."""
    return hashlib.sha256(test.encode()).hexdigest()[:12]


def outcome(view: PublicView, number: int) -> Json:
    """The form that judges version `number` of the decision. It starts from the outcome that stands, if any."""
    table = view.table
    decision = table.decisions[number]
    old = decision.outcome
    blocks = labelled_block([(_("Decision"), decision.what), (_("What would reverse it"), decision.reversal)])
    if number + 1 < len(table.decisions):
        blocks.append(
            context(_("The team has since decided otherwise. This outcome is for the decision above."))
        )
    if old:
        blocks.append(context(_("An outcome is already recorded. What you change here replaces it.")))
    ratings = {rating.value: rating_label(rating) for rating in Rating}
    blocks += [
        radio("rating", _("How did it go?"), ratings, old.rating if old else None, required=True),
        text(
            "outcome",
            outcome_question(decision),
            value=old.text if old else "",
            limit=DECISION_CHARS,
            required=True,
        ),
    ]
    if seats := advisers(table, decision):
        choices = {label: f"@{label}" for label in seats} | {NONE_HELD_UP: _("None of them")}
        hint = _("Those that you leave out count as not having held up. Tick nothing if you can't tell.")
        blocks += [
            *labelled_block(verdicts_before(view, decision)),
            some_of("held_up", _("Whose verdicts held up?"), choices, _held_up(old), hint=hint),
        ]
    ref = Ref(id=table.id, item=number + 1, events=len(table.events))
    return modal(_("Record outcome"), blocks, submit=pgettext("verb", "Record"), form="outcome", ref=ref)


def results(table: PublicRoundtable, user_id: str) -> Json:
    assert table.decision
    blocks = []
    for test, progress in table.decision.promised_tests.items():
        so_far = progress.result.text if progress.result else ""
        label = _("Corrected result") if so_far else _("Result")
        blocks += [
            *labelled_block([(_("Test"), promised_test(test, progress)), (_("Result"), so_far)]),
            text(result_field(test), label, limit=DECISION_CHARS),
        ]
    return modal(
        _("Record test result"),
        blocks,
        submit=pgettext("verb", "Record"),
        form="results",
        ref=Ref(id=table.id, events=len(table.events)),
    )


def result_field(test: str) -> str:
    return f"result:{test_value(test)}"


def _held_up(old: Outcome | None) -> list[str]:
    if not (old and old.verdicts):
        return []
    return [each.label for each in old.verdicts if each.held_up] or [NONE_HELD_UP]
