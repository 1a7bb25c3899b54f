"""How well search and suggestions do on two model-labelled logs. Run as `python -m benchmarks.retrieval`.

Each decision comes with later questions that it bears on, and with searches that should find it.
"""

import tomllib
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bot.decisions.models import Decision
from bot.decisions.related import MAX_RELATED
from bot.decisions.search import Searcher
from bot.store.roundtables import RoundtableStore
from bot.table.models import Channel, Person
from bot.table.roundtable import Roundtable

HALVES = ("tuning", "held_out")
CHANNEL = Channel(id="C1")


@dataclass
class Share:
    """How many of some cases came out one way."""

    count: int = 0
    of: int = 0

    def add(self, holds: bool) -> None:
        self.count, self.of = self.count + holds, self.of + 1

    def __str__(self) -> str:
        return f"{self.count} of {self.of} ({self.count / max(self.of, 1):.0%})"


def labelled(half: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{half}.toml").read_text("utf-8"))


async def fill(store: RoundtableStore, decisions: list[dict[str, Any]]) -> None:
    """Each decision's id is its place in the list."""
    now, owner = datetime.now(UTC), Person(id="U1", name="Owner")
    for number, each in enumerate(decisions):
        table = Roundtable(
            id=str(number),
            created_at=now,
            now=now,
            asker=owner,
            channel=CHANNEL,
            question=each["question"],
            participants=[],
            hosts=[],
            decisions=[Decision(by=owner, owner=owner, at=now, what=each["what"], why=each["why"])],
            stopped=True,
        )
        await store.save(table, 0)


async def measure(store: RoundtableStore, half: dict[str, Any]) -> dict[str, Share]:
    """`store` must hold the half's decisions, and nothing else."""
    searcher = Searcher(store)
    first, top_three, substring, reminded, right, false_alarms = (Share() for _ in range(6))

    async def suggested(question: str) -> list[str]:
        return [hit.id for hit in await searcher.related(question, [CHANNEL.id])][:MAX_RELATED]

    for number, decision in enumerate(half["decisions"]):
        text = " ".join(decision[field] for field in ("question", "what", "why")).casefold()
        for query in decision["searches"]:
            ids = [hit.id for hit in await searcher.search(query, [CHANNEL.id])]
            first.add(str(number) in ids[:1])
            top_three.add(str(number) in ids[:3])
            substring.add(all(word in text for word in query.casefold().split()))
        for question in decision["related"]:
            ids = await suggested(question)
            reminded.add(str(number) in ids)
            for id_ in ids:
                right.add(id_ == str(number))
    for question in half["unrelated"]:
        false_alarms.add(bool(await suggested(question)))
    return {
        "A search puts the decision first": first,
        "A search puts it in the first three": top_three,
        "For comparison: it holds every word as typed": substring,
        "A related question is shown the decision": reminded,
        "A suggestion for a related question is that decision": right,
        "An unrelated question gets a suggestion": false_alarms,
    }
