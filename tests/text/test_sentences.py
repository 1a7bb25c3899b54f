"""Sentences are split so that a quotation keeps its meaning, and a verdict is the seat's own opening."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.synthesis.verdicts import MAX_VERDICT_CHARS, announced_verdict
from bot.text.sentences import Sentences


def split(text):
    sentences = Sentences(text)
    return [sentences.as_line(index) for index in range(len(sentences.items))]


def widened(words, text):
    sentences, start = Sentences(text), text.index(words)
    return sentences.quotation(sentences.covering((start, start + len(words))))


@pytest.mark.parametrize(
    "sentences",
    [
        ["No.", "It would lose data!", "Would it?", "Yes."],
        ["Do not use a cache, e.g. Redis, for this.", "It takes 1.5 ms.", "Wait."],
        ["I doubt that Dr. Lee of Acme Inc. Research is right.", "Ask J. Smith."],
        ["It is not Postgres vs. Mongo that matters.", "See No. 5 in the U.S. Code."],
        ["Ich rate nicht zu z. B. Kafka bzw. Pulsar am 3. Mai.", "Das ist teuer."],
        ["Я не советую, напр. Kafka.", "Это дорого."],
        ["I would not... Ship it.", "Seat B is wrong, and so is Seat A.", "Stop."],
        ['It is false that "Kafka is safe. It is fast" holds.', "Test it (twice. Or more) first."],
        ["यह सही नहीं है।", "रुकिए।"],
        ["هل هذا آمن؟", "لا أظن."],
        ["옮기지 마세요.", "비용이 큽니다."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    assert split(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("我不建议现在迁移。成本太高！真的吗？", ["我不建议现在迁移。", "成本太高！", "真的吗？"]),
        (
            "「安全です。速いです。」とは言えません。待ちます。",
            ["「安全です。速いです。」とは言えません。", "待ちます。"],
        ),
        ("ฉันไม่แนะนำ ให้ย้ายตอนนี้", ["ฉันไม่แนะนำ ให้ย้ายตอนนี้"]),
        ("I do not think that\r\nPostgres is right.", ["I do not think that Postgres is right."]),
        ("**Do not ship. It is broken.** Fix it.", ["Do not ship.", "It is broken.", "Fix it."]),
        ("Never call `a. B` in [A. Study](https://a.example).", ["Never call a. B in A. Study."]),
        ("~~Approve.~~ Reject at 2*3*4 rows.", ["~~Approve.~~ Reject at 2*3*4 rows."]),
        ("**Cost:** low\n**Risk:** high", ["Cost: low", "Risk: high"]),
    ],
)
def test_markup_and_scripts_without_spaces(text, sentences):
    assert split(text) == sentences


@pytest.mark.parametrize(
    ("words", "text", "quotation"),
    [
        (
            "migrating now",
            "I advise against:\n\n- migrating now\n- hiring",
            "I advise against: migrating now",
        ),
        ("hiring", "I advise against:\n- migrating now\n- hiring", "I advise against: … hiring"),
        ("It is fast.", "## Claims that I reject\n\n1. It is fast.", "Claims that I reject: It is fast."),
        ("Kafka", "- Avoid\n  - queues:\n    - Kafka\n- Use cron", "Avoid: queues: Kafka"),
        ("Use cron", "- Avoid:\n  - Kafka\n- Use cron", "Use cron"),
        ("It is fast.", "**Reasons**\n\n- It is fast.", "It is fast."),
        ("Ship it.", "The wrong lesson would be:\n\nShip it.", "The wrong lesson would be: Ship it."),
        ("It is safe.", "> It is safe.\n\nThat is false.", "‘It is safe.’"),
        ("Is it safe", "Is it safe? Not at all. Wait.", "Is it safe? Not at all."),
        ("Approve", "Approve only if:\n- tests pass\n- QA signs", "Approve only if: tests pass; QA signs"),
        ("Approve", "Approve only if:\n" + "- the tests pass\n" * 40, "Approve only if: …"),
        ("Two.", "Avoid:\n• One.\n• Two.", "Avoid: • One. • Two."),
        (
            "Kafka",
            "| Option | Safe? | Lag |\n|---|---|---|\n| **Kafka** | No. Never | >5 ms |\n| Cron | Yes | 1 s |",
            "Option: Kafka; Safe?: No. Never; Lag: >5 ms",
        ),
        ("DROP", "Never run this:\n```sql\nDROP TABLE a;\n```", "Never run this: DROP TABLE a;"),
        ("word", "word " * 400, ""),
    ],
)
def test_a_quotation_brings_the_context_that_its_meaning_needs(words, text, quotation):
    assert widened(words, text) == quotation


def test_a_sentence_that_a_length_limit_cut_off_does_not_pass_for_a_whole_one():
    sentences = Sentences("Reject. I would approve", truncated=True)
    assert [sentences.quotation([index]) for index in (0, 1)] == ["Reject.", "I would approve …"]


PIECES = [*'aB1 .!?。:*`[]()"\n\r\t#>|-=…中\0', "\n\n", "\n- ", "\n  - ", "```", "|---|", "Verdict", "&amp;"]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text(max_size=40))
def test_any_text_splits_into_ordered_sentences_that_can_be_quoted(text):
    sentences = Sentences(text)
    edges = [edge for sentence in sentences.items for edge in (sentence.start, sentence.end)]
    assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)
    for index in range(len(sentences.items)):
        quotation = sentences.quotation([index])
        assert "\n" not in quotation and sentences.as_line(index) in quotation
    verdict = announced_verdict(f"Verdict: {text}")
    assert verdict is None or len(verdict.text) <= MAX_VERDICT_CHARS + 2


@given(
    st.lists(st.sampled_from(["not", "Safe", "e.g.", "it.", "No!", "3.", "不。", "(a.", "B)"]), max_size=20)
)
def test_splitting_a_paragraph_loses_no_word(words):
    text = " ".join(["So", *words])
    assert "".join(split(text)).replace(" ", "") == text.replace(" ", "")
