"""Which sources a synthesis and the channel message warn of, and how sources are named."""

from datetime import UTC, datetime

import pytest

from bot.core.i18n import in_language
from bot.documents.notices import FirstFrameOnly, NotCheckedForSecrets, NoTextRecognised, TextRecognised
from bot.slack.views.controls import source_list
from bot.sources.models import Source
from bot.sources.notices import PicturesIn
from bot.synthesis.gaps import source_gaps
from bot.table.models import Person
from bot.table.roundtable import Roundtable
from bot.table.wording import mode_label

NOW = datetime(2027, 1, 31, 9, 5, tzinfo=UTC)
ANN = Person(id="U1", name="Ann")


def source(name="chart.png", notes=()):
    return Source(kind="upload", name=name, location="F1", by=ANN, status="read", notes=notes, from_round=1)


def warnings(*notes):
    table = Roundtable(id="t", created_at=NOW, now=NOW, asker=ANN, question="?", participants=[], hosts=[])
    table.sources.append(source(notes=notes))
    return [gap.briefly for gap in source_gaps(table)]


@pytest.mark.parametrize(
    "note", [TextRecognised(), NoTextRecognised(), NotCheckedForSecrets(installed=False)]
)
def test_a_picture_that_was_sent_whole_is_no_gap(note):
    assert warnings(note) == []


def test_a_picture_that_was_sent_in_part_is_a_gap():
    assert warnings(TextRecognised(), FirstFrameOnly(frames=9)) == [
        "The source “chart.png” was read with limits."
    ]


def test_a_sources_name_is_not_read_as_markup():
    (block,) = source_list([source("__init__.py *old* <a&b>")])
    (line,) = block["elements"]
    assert block["type"] == "rich_text"
    assert "__init__.py *old* <a&b>" in [each.get("text") for each in line["elements"]]


def test_the_name_that_prompts_give_a_documents_pictures_is_in_no_readers_language():
    with in_language("de"):
        assert source(PicturesIn(document="plan.pdf")).english_name == "Pictures in plan.pdf"


@pytest.mark.parametrize("mode", ["external", "web search", "packet-only"])
def test_every_source_mode_has_a_label_in_another_language(mode):
    with in_language("de"):
        assert mode_label(mode)
