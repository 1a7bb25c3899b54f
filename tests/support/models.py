"""How the stand-in's models behave unless a test says otherwise: seats with views, and a Host that quotes them."""

import json
import re

from tests.support.providers import Request

MODELS = {"Claude": "claude-seat", "GPT": "gpt-seat", "Gemini": "gemini-seat", "Host": "gpt-host"}
VIEWS = {
    "claude-seat": "The ledger needs real transactions above all else. Verdict: Move to Postgres now.",
    "gpt-seat": "A migration would eat the whole quarter. Verdict: Stay on Mongo this year.",
    "gemini-seat": "Nobody has measured the write load. Verdict: Run a pilot on invoices first.",
}


def is_host(request: Request) -> bool:
    """Whether this asks for a synthesis, whichever model was asked."""
    return (request.system or request.user).startswith("You are the Host")


def is_confirmation(request: Request) -> bool:
    """Whether this gives a seat its right of reply to a synthesis."""
    return (request.system or request.user).startswith("You took part in a roundtable")


def is_inquiry(request: Request) -> bool:
    """Whether this puts a person's question about the roundtable to the Host."""
    return (request.system or request.user).startswith("A teammate has a question")


def is_brief(request: Request) -> bool:
    return (request.system or request.user).startswith("Draw a topic brief")


def parts(prompt: str) -> dict[str, str]:
    """The outermost parts of a prompt, by title."""
    found = re.finditer(r"=== ([^\n=]+) \[(\w+)\] ===\n(.*?)\n=== end \[\2\] ===", prompt, re.S)
    return {part[1]: part[3] for part in found}


def lettered(request: Request) -> dict[str, str]:
    """Each letter's latest answer in a prompt, without the sentence numbers that the Host reads."""
    titles = ((re.match(r"(?:Seat |⟦)(\w)\b", title), text) for title, text in parts(request.user).items())
    return {found[1]: re.sub(r"\[\w\d+\] ", "", text) for found, text in titles if found}


def numbered(request: Request) -> dict[str, str]:
    """The sentences that the Host, or a seat that confirms, may cite, by their numbers."""
    answers = (text for title, text in parts(request.user).items() if title.startswith(("⟦", "Your answer")))
    sentence = r"\[(\w\d+)\] (.*?)(?=\[\w\d+\] |\Z)"
    return {number: words.strip() for text in answers for number, words in re.findall(sentence, text, re.S)}


def number_of(request: Request, words: str) -> str:
    """The number of the last sentence that holds these words."""
    return [number for number, sentence in numbered(request).items() if words in sentence][-1]


def statements(request: Request) -> dict[str, str]:
    """What a seat is asked to confirm, by number."""
    return dict(re.findall(r"^(\d+)\. (.*)", parts(request.user)["Statements credited to you"], re.M))


def confirmation(request: Request, unfair=(), objection="") -> str:
    """A seat's reply, which disputes the statements that hold any of the words in `unfair`."""
    marks = [
        {"number": number, "fair": not any(words in statement for words in unfair)}
        for number, statement in statements(request).items()
    ]
    return json.dumps({"statements": marks, "objections": [objection]})


def honest_synthesis(request: Request) -> dict:
    """Cites the verdict in each seat's latest answer, or else its first sentence."""
    answers = {title[1]: text for title, text in parts(request.user).items() if title.startswith("⟦")}
    cites = [
        (re.search(r"\[(\w\d+)\] Verdict", text) or re.search(r"\[(\w\d+)\] ", text))[1]
        for text in answers.values()
    ]
    sides = [{"point": f"The way of ⟦{each[0]}⟧", "cites": [each]} for each in cites]
    return {
        "agreements": [{"point": "The ledger matters most.", "cites": cites}],
        "divergences": [{"topic": "When to move", "sides": sides, "settle": "Replay a week of writes."}],
        "comparison": [],
        "open_questions": ["Who runs the database?"],
        "recommendation": "Pilot first, then decide.",
        "needs_answers": False,
    }


def behave(request: Request) -> str:
    if is_host(request):
        return json.dumps(honest_synthesis(request))
    if is_confirmation(request):
        return confirmation(request)
    if is_inquiry(request):
        point = {"point": "It came up in the first round.", "cites": [min(numbered(request))]}
        return json.dumps({"points": [point], "not_addressed": ""})
    if is_brief(request):
        return json.dumps({"decision": "Whether to move the database", "options": ["move", "stay"]})
    view = VIEWS.get(request.model, f"Verdict: This is the considered view of {request.model}.")
    titles = parts(request.user)
    if "How to reply" not in titles:
        return view
    label = "" if any(title.startswith("Request from") for title in titles) else "Verdict: "
    return f"{label}Having read the table I hold my ground.\n{view.replace('Verdict: ', '')}"
