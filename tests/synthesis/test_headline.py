"""The lines of a synthesis that the channel message shows are whole sentences."""

from datetime import UTC, datetime

import pytest

from bot.decisions.search_command import _described
from bot.slack.views.rows import _results
from bot.synthesis.models import Draft, Headline, Synthesis
from bot.table.events import SynthesisShown
from bot.table.models import HostModel, Person, Status
from bot.table.public_view import PublicRoundtable
from bot.table.quotations import HostText
from bot.table.roundtable import Roundtable

REASONS = "angesichts der Kosten, der Risiken und der knappen Zeit "


def headline_of(recommendation):
    host = HostModel(seat=None, model="openai/host", family="GPT")
    return str(Synthesis(host=host, recommendation=HostText(text=recommendation)).headline.recommendation)


@pytest.mark.parametrize(
    "sentence",
    [f"Ich empfehle den Umzug {REASONS * 6}derzeit nicht.", f"{'考虑到成本和风险，' * 40}不建议迁移。"],
)
def test_a_long_sentence_keeps_the_not_at_its_end(sentence):
    assert headline_of(sentence) == sentence


def test_later_sentences_are_left_out_whole_and_their_absence_is_marked():
    recommendation = f"Wartet ab. Messt zuerst. Den Umzug empfehle ich {REASONS * 6}nicht."
    assert headline_of(recommendation) == "Wartet ab. Messt zuerst. […]"


@pytest.mark.parametrize("repeats", [12, 400])
def test_a_sentence_too_long_for_the_channel_is_not_shown_in_part(repeats):
    assert headline_of(f"Ich empfehle es {REASONS * repeats}nicht.") == "a passage too long to repeat here"


def test_home_and_search_do_not_cut_a_recommendation_again():
    now, sentence = datetime(2027, 1, 31, tzinfo=UTC), f"Ich empfehle den Umzug {REASONS * 9}nicht."
    ann, headline = Person(id="U1", name="Ann"), Headline(recommendation=HostText(text=sentence))
    table = Roundtable(id="t", created_at=now, now=now, asker=ann, question="?", participants=[], hosts=[])
    table.drafts.append(Draft(id=0, basis=table.basis, status=Status.OK, shown=True, headline=headline))
    table.add_event(SynthesisShown(at=now, draft=0))
    public = PublicRoundtable.of(table)

    assert sentence in str(_results(public))
    assert sentence in _described(public)
