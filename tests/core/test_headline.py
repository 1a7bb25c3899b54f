"""The lines of a synthesis that the channel message shows are whole sentences."""

import pytest

from bot.core.domain.models import HostModel
from bot.core.domain.quotations import HostText
from bot.core.synthesis.schema import Synthesis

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
