"""The sentence splitter: any answer gives ordered sentences, each of which can be quoted on one line."""

from random import Random

from benchmarks.fuzz_targets import text_of
from bot.synthesis.verdicts import announced_verdict
from bot.text.sentences import MAX_QUOTATION_CHARS, Sentences

MAX_CPU_S = 5.0  # A long answer is split in a thread, off the event loop.
LONGEST = 200_000  # The longest answer that may be pasted.
QUOTED = 20  # Sentences from each end of a text.

WORDS = ["Not safe", "e.g", "Dr", "Seat A", "Verdict", "Position", "3", "1.5", "我不", "ไม่", "😀", "\0"]
PUNCTUATION = [*'.!?。！:…()[]"“”「」 ', ". ", ": ", "\r\n", "\n", "\n\n"]
MARKUP = ["**", "*", "`", "~~", "```", "# ", "> ", "\n- ", "\n  1. ", "|", "\n|---|---|\n", "[a](", "&amp;"]


def generate(random: Random) -> str:
    return text_of(random, [*WORDS, *PUNCTUATION, *MARKUP], LONGEST)


def check(answer: str) -> None:
    sentences = Sentences(answer)
    edges = [edge for sentence in sentences.items for edge in (sentence.start, sentence.end)]
    assert edges == sorted(edges) and all(0 <= edge <= len(answer) for edge in edges)
    indices = range(len(sentences.items))
    quotations = [sentences.quotation([index]) for index in {*indices[:QUOTED], *indices[-QUOTED:]}]
    if verdict := announced_verdict(f"Verdict: {answer}"):
        quotations.append(verdict.text)
    for quotation in quotations:
        assert "\n" not in quotation and len(quotation) <= MAX_QUOTATION_CHARS + len(" …")
