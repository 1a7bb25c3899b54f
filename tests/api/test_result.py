"""A result reads the stored values by their names, which mypy cannot check. So every stored field is filled here."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from enum import Enum
from types import UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

import pytest
from pydantic import BaseModel

from bot.api.result import FoundDecision, Links, Result
from bot.api.result_parts import Shape
from bot.core.notice import Notice, Verbatim
from bot.decisions.models import ImportedFile
from bot.options.models import Assessment
from bot.store.formats import long_texts
from bot.synthesis.models import Verdict
from bot.table.events import Note, SynthesisShown
from bot.table.models import Reply, Status
from bot.table.notices import Revealed
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.quotations import HostText, Quotation
from bot.table.roundtable import Roundtable
from tests.api.program import SCHEMA, checked
from tests.support.core import NOW

# Values refer to each other by these, so each has one value throughout.
KEYS = {"label", "seat", "option", "options", "criterion", "criteria", "tests", "test_progress"}


def filled(model, choices):
    """A stored value with nothing left blank. Each text names its own field, as in <Turn.model>."""

    def value(kind, field):
        if field in choices:
            return choices[field]
        origin, inner = get_origin(kind) or kind, get_args(kind)
        if origin in (Annotated, Union, UnionType):
            return value(inner[0], field)
        if origin is Literal:
            return inner[0]
        if origin in (list, tuple, Sequence):
            return [value(inner[0], field), value(inner[0], field)]  # So that 1 is an index.
        if origin in (dict, Mapping):
            return {value(inner[0], field): value(inner[1], field)}
        if kind is Notice:
            return Verbatim(text=f"<{field}>")
        if issubclass(kind, BaseModel):
            return filled(kind, choices)
        if issubclass(kind, Enum):
            return next(iter(kind))
        if kind is str:
            return "key" if field.partition(".")[2] in KEYS else f"<{field}>"
        return {bool: True, int: 1, float: 1.5, datetime: NOW, date: NOW.date()}[kind]

    fields = model.model_fields.items()
    return model(**{name: value(each.annotation, f"{model.__name__}.{name}") for name, each in fields})


USUAL = {
    "Roundtable.command_flags": {},
    "Roundtable.locale": "en",
    "Roundtable.sealed_until": None,
    "Roundtable.deleted": False,
    "Roundtable.stopped": False,
    "Roundtable.imported": None,
    "Roundtable.events": [SynthesisShown(at=NOW, draft=1), Note(at=NOW, notice=Revealed(name="Ann"))],
    "Participant.role": None,
    "Turn.status": Status.OK,
    "Choice.none_fits": False,
    "InquiryAnswer.repeats_evidence": False,
}
# No one roundtable has every field. Each of these rules out some of the usual ones, and brings others.
VARIANTS = [
    {},
    {"Roundtable.imported": filled(ImportedFile, {})},
    {"Roundtable.sealed_until": NOW},
    {"InquiryAnswer.repeats_evidence": True},
    {"Roundtable.stopped": True, "Turn.status": Status.FAILED},
    {"Roundtable.positions": [], "Roundtable.turns_with_list": []},
    {"Choice.option": None, "Choice.none_fits": True},
    {"Position.sealed": False, "Position.changed_after_reveal": False},
    {"Participant.role": "Skeptic", "Entry.person": None, "Charge.usd": None},
    {"Revision.marks": []},
    {"Mark.finding": "open"},
    {"Mark.finding": "withdrawn"},
    {
        "Synthesis.verdicts": [filled(Verdict, {"Quotation.label": each}) for each in ("One", "Two")],
        "Point.support": [filled(Quotation, {"Quotation.label": each}) for each in ("One", "Two")],
        "Synthesis.comparison": [
            filled(Assessment, {"Quotation.label": "One", "Assessment.is_for": True}),
            filled(Assessment, {"Quotation.label": "Two", "Assessment.is_for": False}),
        ],
        "Synthesis.explanations": {"<Citation.url>": HostText(text="It has the figures.")},
    },
]


def result_of(choices):
    table = PublicRoundtable.of(filled(Roundtable, choices))
    view = PublicView(
        table=table,
        texts={key: filled(kind.model, choices) for key, kind in long_texts(table).items()},
        replies=[filled(Reply, choices)],
    )
    links = Links(thread="thread", record="record")
    return Result.of(view, links, [FoundDecision.of(table, links)])


def fields_with_a_value(part):
    if isinstance(part, list):
        for each in part:
            yield from fields_with_a_value(each)
    elif isinstance(part, Shape):
        for name, value in part:
            if value:
                yield f"{type(part).__name__}.{name}"
            yield from fields_with_a_value(value)


def texts_in(result):
    """The stored fields whose texts a result holds."""
    return set(re.findall(r"<(\w+\.\w+)>", result.model_dump_json()))


@pytest.fixture(scope="module")
def results():
    return [result_of(USUAL | each) for each in VARIANTS]


def test_every_field_gets_its_value_but_those_that_withhold_a_source(results):
    of_searches = ("FoundDecisions", "FoundRoundtables")
    shapes = {name: each for name, each in SCHEMA["$defs"].items() if name not in of_searches}
    fields = {f"{shape}.{name}" for shape, each in shapes.items() for name in each["properties"]}

    assert fields - set(fields_with_a_value(results)) == {"Excerpt.text", "Misreading.source_says"}
    for each in results:
        checked(each.model_dump(mode="json"))


def test_no_stored_text_is_public_but_these(results):
    public = {
        "AcceptedRisk": "raised_by text",
        "Answer": "model quotations_not_found text",
        "Assessment": "disputed_by",
        "Change": "disputed_by",
        "Channel": "id",
        "Citation": "title url",
        "ClientTerms": "failure",
        "Confirmation": "problem",
        "Decision": "dissent reversal what why",
        "DecisionLink": "id title",
        "Entry": "quotation raised_by reason remark text",
        "Excerpt": "origin",
        "Failure": "detail",
        "HostModel": "family model",
        "HostText": "disputed_by names text",
        "ImportedFile": "name status",
        "Inquiry": "problem question",
        "InquiryAnswer": "sources_unread unread",
        "Outcome": "text",
        "Participant": "family letter model",
        "Person": "id name",
        "Point": "disputed_by",
        "Position": "reason view",
        "Quotation": "text",
        "RecordedResult": "text",
        "Revision": "problem",
        "Round": "words",
        "Roundtable": "context id language question",
        "Source": "location name notes",
        "SourceQuotation": "source",
        "StandingContext": "text",
        "Synthesis": "absences missing replaced sources_unread",
        "TeamFacts": "answers",
        "TopicBrief": "text",
        "Turn": "unread",
        "Verdict": "disputed_by",
        "VerdictSentence": "text",
    }

    found = set().union(*map(texts_in, results))

    assert found == {f"{model}.{name}" for model, names in public.items() for name in names.split()}


@pytest.mark.parametrize(
    ("choices", "hidden"),
    [
        ({"Source.kind": "file"}, {"Source.location"}),
        ({"Roundtable.cleared": [], "Roundtable.turns": []}, {"Roundtable.question", "Roundtable.context"}),
        (
            {"Roundtable.sealed_until": NOW},
            {"Answer.text", "VerdictSentence.text", "Entry.text", "Position.view", "Position.reason"},
        ),
    ],
    ids=["a local path", "held for a credential", "sealed"],
)
def test_what_is_public_only_at_times_is_left_out_at_others(choices, hidden):
    assert not hidden & texts_in(result_of(USUAL | choices))
