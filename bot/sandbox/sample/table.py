"""Seating the script: its models stand behind a loopback server, and are called as real ones are."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.config import Config, HostConfig, SeatConfig
from bot.core.errors import Refusal
from bot.inquiry.scripted import answer_inquiry
from bot.sandbox.model_server import serve_models
from bot.sandbox.sample.host import synthesize
from bot.sandbox.sample.script import numbered_sentences, parts_of, script
from bot.sandbox.sample.seats import STATEMENTS, confirm, speak
from bot.text.templates import prompt

KEY_VARIABLE = "SCRIPTED_KEY"
# Label: icon, and seconds of "thought", so that the answers can be seen to land one by one.
SEATS = {"Owl": (":owl:", 1.0), "Fox": (":fox_face:", 1.8), "Turtle": (":turtle:", 2.6)}
HOST_S = 1.2


@asynccontextmanager
async def scripted_models(config: Config) -> AsyncIterator[tuple[Config, dict[str, str]]]:
    """Yield this config with the scripted seats and Host in it, and the environment that they need."""
    async with serve_models(_respond_slowly) as api_base:

        def model(name: str) -> dict[str, str]:
            return {
                # The prefix picks OpenAI's wire format without naming a maker of models.
                "model": f"litellm_proxy/scripted-{name.lower()}",
                "family": f"Scripted {name}",
                "api_base": api_base,
                "api_key_env": KEY_VARIABLE,
            }

        seats = tuple(
            SeatConfig.model_validate({"label": label, "icon": icon, **model(label)})
            for label, (icon, _) in SEATS.items()
        )
        scripted = {"seats": seats, "host": HostConfig.model_validate(model("Host")), "channels": {}}
        yield config.model_copy(update=scripted), {KEY_VARIABLE: "scripted"}


async def _respond_slowly(model: str, system: str, user: str) -> str:
    await asyncio.sleep(SEATS[_label(model)][1] if system == prompt("table/seat") else HOST_S)
    return respond(model, system, user)


def _label(model: str) -> str:
    return model.rpartition("-")[2].capitalize()


def respond(model: str, system: str, user: str) -> str:
    parts = parts_of(user)
    if system == prompt("table/seat"):
        return speak(_label(model), parts)
    if answer := answer_inquiry(parts, numbered_sentences(parts)):
        return json.dumps(answer)
    if STATEMENTS in parts:
        return json.dumps(confirm(parts))
    return json.dumps(synthesize(parts) if numbered_sentences(parts) else script().brief)


def only_the_sample(question: str) -> None:
    """A script must never pass for an answer to another question."""
    if _words(question) != _words(script().question):
        raise Refusal(
            "The seats here are scripted, so they cannot answer that. For real answers:\n"
            "1. Put a key in `.env`, in the folder where you started the sandbox. OPENROUTER_API_KEY alone gives "
            "several families, and so do any two of ANTHROPIC_API_KEY, OPENAI_API_KEY and GEMINI_API_KEY. For "
            "local models, set OLLAMA_API_BASE.\n"
            "2. Stop the sandbox with Ctrl-C, and start it again.\n"
            f"Until then, try the sample question: {script().question}"
        )


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
