"""The sample's plan in two versions, and how the scripted seats review it."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from bot.core.value import Value

NOT_THE_SAMPLE = "A script knows only the sample's version 2, and cannot judge other changes."
POSITION_STANDS = "My position stands."


class Objection(Value):
    text: str
    added: str = ""
    removed: str = ""
    lack: str = "I do not find the fix that I know."

    def mark(self, plan: str) -> str:
        if self.added and self.added in plan:
            return f"fixed. “{self.added}”"
        if self.removed and self.removed not in plan:
            return f"fixed. This is gone: “{self.removed}”"
        return f"open. {self.lack}"


class Reviewer(Value):
    verdict: str = POSITION_STANDS  # On the second version.
    objections: tuple[Objection, ...] = ()
    new: str = "None"  # What it has against the second version.


class Review(Value):
    first: str
    second: str
    duplicates: list[list[str]]
    voices: dict[str, Reviewer]


@cache
def review() -> Review:
    return Review.model_validate(tomllib.loads(files(__package__).joinpath("review.toml").read_text("utf-8")))


def has_the_plan(parts: dict[str, str]) -> bool:
    return any(
        plan.strip() in parts.get("Original Sources", "") for plan in (review().first, review().second)
    )


def with_objections(answer: str, voice: str, parts: dict[str, str]) -> str:
    """A first answer, which closes with the voice's objections if it was given the plan."""
    reviewer = review().voices.get(voice)
    if not reviewer or review().first.strip() not in parts.get("Original Sources", ""):
        return answer
    return "\n".join([answer, "", "**Objections**", "", *(f"- {each.text}" for each in reviewer.objections)])


def check_revision(voice: str, parts: dict[str, str]) -> str | None:
    """The reply to a revision. None if the prompt is of another kind."""
    if not any(title.startswith("What changed") for title in parts):
        return None
    reviewer, plan = review().voices.get(voice, Reviewer()), parts["Original Sources"]
    is_the_sample = review().second.strip() in plan
    lines = [f"**Verdict:** {reviewer.verdict if is_the_sample else POSITION_STANDS}", ""]
    if not is_the_sample:
        lines += [f"_{NOT_THE_SAMPLE}_", ""]
    for label, text in re.findall(r"^(Objection \d+).*?: (.*)", parts.get("Your open objections", ""), re.M):
        known = next((each for each in reviewer.objections if text in each.text), Objection(text=text))
        lines.append(f"- **{label}:** {known.mark(plan)}")
    new = reviewer.new if is_the_sample else "None"
    return "\n".join([*lines, "", "**Objections**", "", f"- {new}"])


def duplicates(parts: dict[str, str]) -> list[list[str]]:
    """The numbers of the objections that the scripted Host knows to be the same."""
    listed = next((text for title, text in parts.items() if title.startswith("Numbered objections")), "")
    numbered = re.findall(r"^#(\d+) (.*)", listed, re.MULTILINE)
    groups = (
        [number for number, line in numbered if line.endswith(tuple(same))] for same in review().duplicates
    )
    return [group for group in groups if len(group) > 1]
