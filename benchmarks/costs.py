"""Prints the table of docs/models.md: what a roundtable typically costs at list prices. It calls no model."""

from bot.config import ModelConfig
from bot.seats import Models

SEATS = {
    "Claude": "anthropic/claude-opus-5-5",
    "GPT": "openai/gpt-6.2-sol",
    "Gemini": "gemini/gemini-pro-latest",
}
HOST = SEATS["Claude"]
SEAT_PROMPT_BYTES = 2000  # The instructions, and a question with some context.
HOST_PROMPT_BYTES = 5000  # The instructions, the form, the question and the list of objections.
REPAIR_PROMPT_BYTES = 3500  # The same, with the claims that failed in place of the form.
ANSWER_BYTES = 4000  # About 600 words.
CONFIRMATION_BYTES = 4700  # The instructions, the seat's own words and the statements that credit it.
SOURCES = {"No sources": 0, "A 10-page document": 30_000, "A 100-page document": 300_000}


def call_usd(model: str, prompt_bytes: int, *, search: bool = False, is_simple: bool = False) -> float:
    usd = Models({}).estimate_usd(ModelConfig(model=model), prompt_bytes, search=search, is_simple=is_simple)
    assert usd is not None, f"{model} has no list price"
    return usd


def parts_usd(source_bytes: int) -> tuple[float, float, float]:
    """The first answers, the Host's synthesis with one call to repair it, and the confirmations."""
    answers = ANSWER_BYTES * len(SEATS)
    first = sum(call_usd(model, SEAT_PROMPT_BYTES + source_bytes) for model in SEATS.values())
    synthesis = call_usd(HOST, HOST_PROMPT_BYTES + source_bytes + answers)
    repair = call_usd(HOST, REPAIR_PROMPT_BYTES + answers, is_simple=True)
    confirming = sum(call_usd(model, CONFIRMATION_BYTES, is_simple=True) for model in SEATS.values())
    return first, synthesis + repair, confirming


def row(case: str, source_bytes: int) -> str:
    packet, answers = SEAT_PROMPT_BYTES + source_bytes, ANSWER_BYTES * len(SEATS)
    first, host, confirming = parts_usd(source_bytes)
    one_round = sum(call_usd(model, packet + answers) for model in SEATS.values())
    searching = sum(call_usd(model, packet, search=True) for model in SEATS.values()) - first
    figures = (first, host, confirming, first + host + confirming, one_round, searching)
    return f"| {case} | {' | '.join(f'${usd:.2f}' for usd in figures)} |"


def rows() -> list[str]:
    return [row(case, source_bytes) for case, source_bytes in SOURCES.items()]


if __name__ == "__main__":
    print("\n".join(rows()))
