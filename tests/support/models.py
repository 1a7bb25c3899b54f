"""How the stand-in's models behave unless a test says otherwise: seats with views, and a Host that quotes them."""

import json
import re

from bot.sandbox.providers import Request

MODELS = {"Claude": "claude-seat", "GPT": "gpt-seat", "Gemini": "gemini-seat", "Host": "gpt-host"}
VIEWS = {
    "claude-seat": "Move to Postgres now. The ledger needs real transactions above all else.",
    "gpt-seat": "Stay on Mongo this year. A migration would eat the whole quarter.",
    "gemini-seat": "Run a pilot on invoices first. Nobody has measured the write load.",
}


def is_host(request: Request) -> bool:
    """Whether this asks for a synthesis, whichever model was asked."""
    return (request.system or request.user).startswith("You are the Host")


def is_brief(request: Request) -> bool:
    return (request.system or request.user).startswith("Draw a topic brief")


def parts(prompt: str) -> dict[str, str]:
    """The outermost parts of a prompt, by title."""
    found = re.finditer(r"=== ([^\n=]+) \[(\w+)\] ===\n(.*?)\n=== end \[\2\] ===$", prompt, re.M | re.S)
    return {part[1]: part[3] for part in found}


def lettered(request: Request) -> dict[str, str]:
    """Each letter's latest answer in a prompt."""
    return {title[5]: text for title, text in parts(request.user).items() if re.match(r"Seat \w\b", title)}


def honest_synthesis(request: Request) -> dict:
    quotes = [
        {"seat": letter, "quote": " ".join(text.split()[:8])} for letter, text in lettered(request).items()
    ]
    sides = [
        {"point": f"The way of Seat {each['seat']}", "evidence": "Experience", "support": [each]}
        for each in quotes
    ]
    return {
        "verdicts": [{**each, "verdict": "Has a clear view."} for each in quotes],
        "agreements": [{"point": "The ledger matters most.", "support": quotes}],
        "divergences": [{"topic": "When to move", "sides": sides, "settle": "Replay a week of writes."}],
        "open_questions": ["Who runs the database?"],
        "recommendation": "Pilot first, then decide.",
        "uncertainty": "The write load is unknown.",
        "follow_ups": ["Price a managed service."],
    }


def behave(request: Request) -> str:
    if is_host(request):
        return json.dumps(honest_synthesis(request))
    if is_brief(request):
        return json.dumps({"decision": "Whether to move the database", "options": ["move", "stay"]})
    view = VIEWS.get(request.model, f"This is the considered view of {request.model}.")
    return (
        f"Having read the table I hold my ground. {view}" if "How to reply" in parts(request.user) else view
    )
