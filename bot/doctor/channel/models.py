"""The seats and the Host of the doctor's roundtable. Their words are fixed, so no provider is called."""

import asyncio
import json
import re
from typing import Any

from bot.config import Config, ModelConfig
from bot.core.domain.model_call import Answer, Prompt
from bot.seats import Models

_IN_FAVOUR = "Verdict: Yes, every kind shows."
_IN_DOUBT = "Verdict: Perhaps a table does not."
_LONE_POINT = "A link needs a look too."
_OBJECTION = "Only real Slack can tell."
_BEFORE_SENTENCE = r"\[([A-Z]\d+)\] "  # How a prompt numbers the sentences that may be cited.

ANSWERS = {
    "One": f"{_IN_FAVOUR}\n\n{_LONE_POINT}\n\n## A heading\n\n- A list, with **bold** and `code`\n"
    "- [A link](https://example.com)\n\n> A quote",
    "Two": f"{_IN_DOUBT}\n\n{_OBJECTION}\n\n| Check | Result |\n|---|---|\n| A table | Shown |\n\n"
    "```python\nprint('code')\n```",
}
PASTE_SEAT, PASTED_ANSWER = "Three", "A pasted answer shows as well."
RECOMMENDATION = "Read the table that the doctor prints."
_DISPUTED = "Each answer is short."  # The second seat disputes this, so that the amendment has a mark.

CONFIG = Config.model_validate(
    {
        "seats": [
            *({"label": label, "family": label, "model": f"scripted/{label}"} for label in ANSWERS),
            {"label": PASTE_SEAT, "family": PASTE_SEAT, "route": "paste"},
        ],
        "host": {"family": "Scripted", "model": "scripted/Host"},
        "table": {"prepare_synthesis": False},
    }
)


class ScriptedModels(Models):
    """Answers every call from the script. The Host's citations go through the same check as a real Host's."""

    def __init__(self) -> None:
        super().__init__({})
        # The seats wait for this, so that the synthesis is first posted without their replies and then amended.
        self.may_confirm = asyncio.Event()

    def estimate_usd(self, model: ModelConfig, prompt_bytes: int, *, search: bool = False) -> float:
        return 0

    async def ask(
        self, model: ModelConfig, prompt: Prompt, *, timeout_s: float, search: bool = False
    ) -> Answer:
        if prompt.schema is None:
            text = ANSWERS[model.family]
        elif "statements" in prompt.schema["properties"]:
            await self.may_confirm.wait()
            text = json.dumps(_confirmation(prompt))
        else:
            text = json.dumps(_synthesis(prompt))
        return Answer(text=text, cost_usd=0)


def _synthesis(prompt: Prompt) -> dict[str, Any]:
    def claim(point: str, *sentences: str) -> dict[str, Any]:
        return {"point": point, "cites": _numbers(prompt, *sentences)}

    sides = [claim("They do.", _IN_FAVOUR, PASTED_ANSWER), claim("They may not.", _IN_DOUBT)]
    return {
        "agreements": [claim(_DISPUTED, _IN_FAVOUR, _IN_DOUBT, PASTED_ANSWER)],
        "divergences": [{"topic": "Whether all messages show", "sides": sides, "settle": "Run this test."}],
        "lone_points": [claim("Links matter.", _LONE_POINT)],
        "open_questions": ["Does this thread look right?"],
        "recommendation": RECOMMENDATION,
        "uncertainty": "Slack's documents leave some things open.",
    }


def _confirmation(prompt: Prompt) -> dict[str, Any]:
    """The first seat confirms everything. The second disputes one statement, and adds an objection."""
    objection = "".join(_numbers(prompt, _OBJECTION))
    statements = re.findall(r"^(\d+)\. (.*)", prompt.user, re.MULTILINE)
    marks = [{"number": number, "fair": not (objection and _DISPUTED in text)} for number, text in statements]
    return {"statements": marks, "objection": objection}


def _numbers(prompt: Prompt, *sentences: str) -> list[str]:
    """The number of each of these sentences that the prompt holds."""
    patterns = (_BEFORE_SENTENCE + re.escape(sentence) for sentence in sentences)
    return [found[1] for pattern in patterns if (found := re.search(pattern, prompt.user))]
