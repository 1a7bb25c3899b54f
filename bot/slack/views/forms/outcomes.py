"""The forms for a decision's outcome and for the results of its tests."""

from bot.core.domain.outcomes import advisers
from bot.core.domain.public_view import PublicRoundtable, PublicView
from bot.core.domain.team import Outcome, Rating
from bot.core.i18n import _, pgettext
from bot.core.render.decisions import promised_test, rating_label, verdicts_before
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, context, modal
from bot.slack.views.forms import fields
from bot.slack.views.forms.deciding import DECISION_CHARS, test_value
from bot.slack.views.text import labelled_block

NONE_HELD_UP = "-"


def outcome(view: PublicView, number: int) -> Json:
    """The form that judges version `number` of the decision. It starts from the outcome that stands, if any."""
    table = view.table
    decision = table.decisions[number]
    old = decision.outcome
    blocks = labelled_block([(_("Decision"), decision.what)])
    if number + 1 < len(table.decisions):
        blocks.append(
            context(_("The team has since decided otherwise. This outcome is for the decision above."))
        )
    if old:
        blocks.append(context(_("An outcome is already recorded. What you change here replaces it.")))
    ratings = {rating.value: rating_label(rating) for rating in Rating}
    blocks += [
        fields.radio("rating", _("How did it go?"), ratings, old.rating if old else None, required=True),
        fields.text(
            "outcome",
            _("How did it turn out?"),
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
            fields.some_of("held_up", _("Whose verdicts held up?"), choices, _held_up(old), hint=hint),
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
            fields.text(result_field(test), label, limit=DECISION_CHARS),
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
