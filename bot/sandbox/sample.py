"""One sample question with scripted seats and a scripted Host, for a sandbox that has no model."""

import asyncio
import json
import re
import tomllib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.resources import files
from string import Template

from aiohttp import web

from bot.config import Config, HostConfig, SeatConfig
from bot.core.errors import Refusal
from bot.core.features import feature_parts
from bot.core.value import Value
from bot.sandbox.serving import MAX_REQUEST_BYTES, serving
from bot.sandbox.slack.reading import Json
from bot.text.templates import prompt

_PART = re.compile(r"^=== ([^\n]+) \[(\w+)\] ===\n(.*?)\n=== end \[\2\] ===$", re.MULTILINE | re.DOTALL)
_LETTERED = re.compile(r"Seat ([A-Z])\b")
_NUMBERED = re.compile(r"\[([A-Z]\d+)\] (.*?)(?=\[[A-Z]\d+\] |\Z)", re.DOTALL)


NOT_THE_SAMPLE = "A script knows only the sample's version 2, and cannot judge other changes."
POSITION_STANDS = "My position stands."


class ScriptedSeat(Value):
    answer: str
    replies_to: str
    reply: str
    choice: str = ""  # What it chooses, if the asker names that option.


class Point(Value):
    point: str
    quotes: list[str]


class Assessment(Point):
    option: str
    side: str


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
    comparison: list[Assessment]
    assumptions: list[Point]
    conclusion: dict[str, str | list[str]]


class Script(Value):
    question: str
    brief: dict[str, str | list[str]]
    voices: dict[str, ScriptedSeat]
    host: Notes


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
    """The sample's plan in two versions, and how the scripted seats review it."""

    first: str
    second: str
    duplicates: list[list[str]]
    voices: dict[str, Reviewer]


@cache
def script() -> Script:
    return Script.model_validate(_read("sample.toml"))


@cache
def review() -> Review:
    return Review.model_validate(_read("review.toml"))


def _read(name: str) -> Json:
    return tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))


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


# A scripted seat. It knows only what its prompt holds, and says so wherever a model would have done more.

NOTHING_NEW = "**Verdict:** My position stands.\n\nA scripted seat has one reply, and I have given it."
NOT_SHOWN = "**Verdict:** My position stands.\n\nMy scripted reply takes up an answer that I was not given."
STATEMENTS = "Statements credited to you"
ONLY_ENGLISH = "Write in the language of the question."


def speak(seat: str, parts: dict[str, str]) -> str:
    voices = script().voices
    role = parts.get("Your Role", "")
    name = next((name for name in voices if role.startswith(f"You are the {name}")), seat)
    voice, said = voices[name], said_by_letter(parts)
    checked = _check_revision(name, parts)
    text = checked or (_reply(voice, said) if said else voice.answer)
    if _is_offered(voice.choice, parts):
        text = text.replace("\n\n", f"\n\n**Choice:** {voice.choice}\n\n", 1)
    if checked:
        return text
    text = "\n\n".join([text, *(f"_{caveat}_" for caveat in _caveats(parts, said))])
    return text if said else _with_objections(text, name, parts)


def _with_objections(answer: str, voice: str, parts: dict[str, str]) -> str:
    """A first answer, which closes with the voice's objections if it was given the plan."""
    reviewer = review().voices.get(voice)
    if not reviewer or review().first.strip() not in parts.get("Original Sources", ""):
        return answer
    return "\n".join([answer, "", "**Objections**", "", *(f"- {each.text}" for each in reviewer.objections)])


def _check_revision(voice: str, parts: dict[str, str]) -> str | None:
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


def _is_offered(option: str, parts: dict[str, str]) -> bool:
    return option.casefold() in parts.get("Options", "").casefold().splitlines()


def confirm(parts: dict[str, str]) -> dict[str, object]:
    """The scripted Host credits a seat only with what it said, so every statement is fair."""
    numbers = re.findall(r"^\d+", parts[STATEMENTS], re.MULTILINE)
    return {"statements": [{"number": number, "fair": True} for number in numbers]}


def _reply(voice: ScriptedSeat, said: dict[str, str]) -> str:
    if any(_last_line(voice.reply) in text or _last_line(NOTHING_NEW) in text for text in said.values()):
        return NOTHING_NEW
    other = script().voices[voice.replies_to]
    for letter, text in said.items():
        if _last_line(other.answer) in text or _last_line(other.reply) in text:
            return Template(voice.reply).substitute(other=f"Seat {letter}")
    return NOT_SHOWN


def _last_line(text: str) -> str:
    """Enough to know a speech by: it is the voice's own, and holds no letter."""
    return text.rpartition("\n")[2]


def _caveats(parts: dict[str, str], said: dict[str, str]) -> list[str]:
    caveats = []
    if any(title.startswith(("Request from", "Team reply")) for title in parts):
        caveats.append("A scripted seat cannot read your words. A real one would take them up.")
    if "How to reply" in parts and not said:
        caveats.append("A scripted seat has no fresh take, so this is its first answer again.")
    sources = parts.get("Original Sources", "None.")
    has_the_plan = review().first.strip() in sources or review().second.strip() in sources
    if "Objective Context" in parts or not (has_the_plan or sources == "None."):
        caveats.append("Your context and sources reached this seat, but a script cannot read them.")
    if "Criteria" in parts or ("Options" in parts and not _is_offered("Outbox", parts)):
        caveats.append("The script knows only the options Postgres, Outbox and Sweep, and no criteria.")
    if ONLY_ENGLISH not in parts.get("Operational Constraints", ONLY_ENGLISH):
        caveats.append("The script is in English only.")
    return caveats


# The scripted Host. Like a real one it sees only letters, and its citations go through the same check.

Said = dict[str, str]  # Each sentence, by its number.


def synthesize(parts: dict[str, str]) -> Json:
    notes, said = script().host, numbered_sentences(parts)
    agreements = [_claim(point, said) for point in notes.agreements]
    divergences = [_dispute(each, said) for each in notes.divergences if not _has_ended(each, said)]
    lone_points = [_claim(point, said) for point in notes.lone_points]
    assumptions = [_claim(point, said) for point in notes.assumptions]
    comparison = [
        _claim(each, said) | {"option": each.option, "side": each.side}
        for each in notes.comparison
        if _is_offered(each.option, parts) and "Criteria" not in parts
    ]
    return {
        "comparison": [claim for claim in comparison if claim["cites"]],
        "assumptions": [claim for claim in assumptions if claim["cites"]],
        "changes": _cites(notes.changes, said),
        "agreements": [claim for claim in agreements if len(claim["cites"]) > 1],
        "divergences": [dispute for dispute in divergences if len(dispute["sides"]) > 1],
        "lone_points": [claim for claim in lone_points if claim["cites"]],
        "duplicates": _duplicates(parts),
        **notes.conclusion,
    }


def _duplicates(parts: dict[str, str]) -> list[list[str]]:
    """The numbers of the objections that the scripted Host knows to be the same."""
    listed = next((text for title, text in parts.items() if title.startswith("Numbered objections")), "")
    numbered = re.findall(r"^#(\d+) (.*)", listed, re.MULTILINE)
    groups = (
        [number for number, line in numbered if line.endswith(tuple(same))] for same in review().duplicates
    )
    return [group for group in groups if len(group) > 1]


def _cites(quotes: list[str], said: Said) -> list[str]:
    """For each seat, the number of its sentence with the last of these quotations that it said."""
    by_seat = {number[0]: number for quote in quotes for number, text in said.items() if quote in text}
    return list(by_seat.values())


def _claim(point: Point, said: Said) -> Json:
    return {"point": point.point, "cites": _cites(point.quotes, said)}


def _dispute(divergence: Divergence, said: Said) -> Json:
    sides = [claim for side in divergence.sides if (claim := _claim(side, said))["cites"]]
    return {"topic": divergence.topic, "sides": sides, "settle": divergence.settle}


def _has_ended(divergence: Divergence, said: Said) -> bool:
    return bool(divergence.ended_by and _cites([divergence.ended_by], said))


# Seating the script: its models stand behind a loopback server, and are called as real ones are.

KEY_VARIABLE = "SCRIPTED_KEY"
# Label: icon, and seconds of "thought", so that the answers can be seen to land one by one.
SEATS = {"Owl": (":owl:", 1.0), "Fox": (":fox_face:", 1.8), "Turtle": (":turtle:", 2.6)}
HOST_S = 1.2
CHARS_PER_TOKEN = 4


@asynccontextmanager
async def scripted_models(config: Config) -> AsyncIterator[tuple[Config, dict[str, str]]]:
    """Yield this config with the scripted seats and Host in it, and the environment that they need."""
    app = web.Application(client_max_size=MAX_REQUEST_BYTES)
    app.router.add_post("/v1/chat/completions", _complete)
    async with serving(app) as origin:

        def model(name: str) -> dict[str, str]:
            return {
                # The prefix picks OpenAI's wire format without naming a maker of models.
                "model": f"litellm_proxy/scripted-{name.lower()}",
                "family": f"Scripted {name}",
                "api_base": f"{origin}/v1",
                "api_key_env": KEY_VARIABLE,
            }

        seats = tuple(
            SeatConfig.model_validate({"label": label, "icon": icon, **model(label)})
            for label, (icon, _) in SEATS.items()
        )
        scripted = {"seats": seats, "host": HostConfig.model_validate(model("Host")), "channels": {}}
        yield config.model_copy(update=scripted), {KEY_VARIABLE: "scripted"}


async def _complete(request: web.Request) -> web.Response:
    """Just enough of OpenAI's chat completions to be called."""
    body = await request.json()
    said = {message["role"]: _text_of(message["content"]) for message in body["messages"]}
    model, system = body["model"], said.get("system", "")
    await asyncio.sleep(SEATS[_label(model)][1] if system == prompt("table/seat") else HOST_S)
    text = respond(model, system, said["user"])
    read, written = len("".join(said.values())) // CHARS_PER_TOKEN, len(text) // CHARS_PER_TOKEN
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return web.json_response({"model": model, "choices": [choice], "usage": usage})


def _text_of(content: str | list[dict[str, str]]) -> str:
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _label(model: str) -> str:
    return model.rpartition("-")[2].capitalize()


def respond(model: str, system: str, user: str) -> str:
    parts = parts_of(user)
    if system == prompt("table/seat"):
        return speak(_label(model), parts)
    for host_reply in feature_parts("scripted", "host_reply"):
        if reply := host_reply(parts, numbered_sentences(parts)):
            return json.dumps(reply)
    if STATEMENTS in parts:
        return json.dumps(confirm(parts))
    return json.dumps(synthesize(parts) if numbered_sentences(parts) else script().brief)


def only_the_sample(question: str) -> None:
    """A script must never pass for an answer to another question."""
    if _words(question) != _words(script().question):
        raise Refusal(
            "The seats here are scripted, so they cannot answer that. For real answers:\n"
            "1. Stop the sandbox with Ctrl-C.\n"
            "2. Run `roundtable setup` in the same folder; in a checkout, that is `.venv/bin/roundtable setup`. Give "
            "it one OpenRouter key, the keys of two providers, or the address of an Ollama server.\n"
            "3. Start the sandbox again.\n"
            f"Until then, try the sample question: {script().question}"
        )


def _words(text: str) -> list[str]:
    """Without links, since the sample may be asked with the plan's link or without."""
    return re.findall(r"\w+", re.sub(r"https?://\S+", "", text).casefold())
