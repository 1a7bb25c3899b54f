"""The script's shape, and how its players read a prompt."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from bot.core.value import Value

_PART = re.compile(r"^=== ([^\n]+) \[(\w+)\] ===\n(.*?)\n=== end \[\2\] ===$", re.MULTILINE | re.DOTALL)
_LETTERED = re.compile(r"Seat ([A-Z])\b")
_NUMBERED = re.compile(r"\[([A-Z]\d+)\] (.*?)(?=\[[A-Z]\d+\] |\Z)", re.DOTALL)


class ScriptedSeat(Value):
    answer: str
    replies_to: str
    reply: str


class Point(Value):
    point: str
    quotes: list[str]


class Divergence(Value):
    topic: str
    sides: list[Point]
    settle: str
    ended_by: str | None = None  # Words with which one side gives way in a round.


class Notes(Value):
    changes: list[str]
    agreements: list[Point]
    divergences: list[Divergence]
    lone_points: list[Point]
    conclusion: dict[str, str | list[str]]


class Script(Value):
    question: str
    brief: dict[str, str | list[str]]
    voices: dict[str, ScriptedSeat]
    host: Notes


@cache
def script() -> Script:
    text = files(__package__).joinpath("script.toml").read_text(encoding="utf-8")
    return Script.model_validate(tomllib.loads(text))


def parts_of(prompt: str) -> dict[str, str]:
    """The outermost parts, by title."""
    return {title: text for title, _, text in _PART.findall(prompt)}


def said_by_letter(parts: dict[str, str]) -> dict[str, str]:
    """All that each lettered seat has said, in any round."""
    said: dict[str, str] = {}
    for title, text in parts.items():
        if seat := _LETTERED.match(title):
            said[seat[1]] = f"{said.get(seat[1], '')}\n{text}"
    return said


def numbered_sentences(parts: dict[str, str]) -> dict[str, str]:
    """The sentences of the answers that the Host reads, by their numbers."""
    answers = (text for title, text in parts.items() if title.startswith("⟦"))
    return {number: sentence for text in answers for number, sentence in _NUMBERED.findall(text)}
