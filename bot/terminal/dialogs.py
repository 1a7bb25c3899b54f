"""The steps that take more than one key. Each asks its questions, and returns a transition or nothing."""

import shlex
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from bot.core.domain import decisions, gates, steering
from bot.core.domain.models import Person
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.source import Source
from bot.core.domain.team import Decision
from bot.core.errors import Refusal
from bot.core.prompts.seat import material_for
from bot.engine.engine import Engine, Transition
from bot.terminal.keyboard import Keyboard
from bot.terminal.order import local_file
from bot.terminal.screen import Screen
from bot.terminal.surface import links


@dataclass(frozen=True)
class Dialogs:
    engine: Engine
    table: Roundtable
    screen: Screen
    keyboard: Keyboard

    @property
    def _by(self) -> Person:
        return self.table.asker

    async def edit_brief(self) -> Transition | None:
        assert self.table.brief
        self.screen.say("Enter saves, and Alt-Enter starts a new line.", "dim")
        text = await self.keyboard.text("", self.table.brief.text)
        return partial(gates.edit_brief, by=self._by, step=self.table.step, text=text) if text else None

    async def interject(self) -> Transition | None:
        words = await self.keyboard.text("Your words to the table: ")
        return await self._round(words) if words else None

    async def response_round(self) -> Transition | None:
        return await self._round(None)

    async def paste(self) -> Transition | None:
        turns = steering.pastable(self.table)
        labels = [f"@{turn.label}" for turn in turns]
        chosen = await self.keyboard.several("Which seat?", labels, [0]) if len(turns) > 1 else [0]
        if not chosen:
            return None
        turn = turns[chosen[0]]
        prompt = material_for(await self.engine.store.view(self.table, with_sources=True), turn).prompt
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="prompt-", suffix=".txt") as file:
            file.write(str(prompt))
            file.flush()
            self.screen.unbroken(f"The exact prompt for @{turn.label} is in {file.name}")
            text = await self.keyboard.text("Run it, paste the answer, and press Enter: ")
        return partial(steering.paste, by=self._by, turn_id=turn.id, text=text) if text else None

    async def add_source(self) -> Transition | None:
        typed = await self.keyboard.line("A link, or the path of a file: ")
        if not typed:
            return None
        return partial(steering.add_sources, by=self._by, sources=links(typed, self._by) or [_file(typed)])

    async def position(self) -> Transition | None:
        view = await self.keyboard.text("What would you do? ")
        if not view:
            return None
        return partial(
            decisions.add_position, by=self._by, view=view, reason=await self.keyboard.text("Why? ")
        )

    async def decide(self) -> Transition | None:
        table, ask = self.table, self.keyboard.text
        before = table.decision or Decision(by=self._by, at=table.now, what="", owner=self._by)
        what = await ask("What was decided? ", before.what)
        if not what:
            return None
        why = await ask("Why? ", before.why)
        dissent = await ask("Who dissents, and why? ", before.dissent)
        owner = await ask("Who owns it? ", before.owner.name) or self._by.name
        tests = await self._tests(before.tests)
        day = await self._revisit_date(before.revisit_on)
        decision = Decision(
            by=self._by,
            at=table.now,
            what=what,
            why=why,
            dissent=dissent,
            owner=Person(id=owner, name=owner),
            tests=tests,
            revisit_on=day,
            revisit_at=decisions.morning_of(day, None) if day else None,
        )
        return partial(decisions.decide, by=self._by, decision=decision, amends=len(table.decisions))

    async def outcome(self) -> Transition | None:
        text = await self.keyboard.text("How did it turn out? ")
        return partial(decisions.record_outcome, by=self._by, text=text) if text else None

    async def _round(self, words: str | None) -> Transition | None:
        table, choose = self.table, self.keyboard.several
        seats = steering.possible_responders(table)
        responders = await choose("Who responds?", [f"@{label}" for label in seats], range(len(seats)))
        if not responders:
            return None
        answers = table.answered
        names = [f"@{turn.label}, round {turn.round}" for turn in answers]
        latest = [position for position, turn in enumerate(answers) if turn in table.latest_answers]
        reads = await choose(
            "What do they read?", [*names, "The synthesis"] if table.synthesis else names, latest
        )
        request = steering.RoundRequest(
            words=words or await self.keyboard.text("Any words of your own: "),
            responders=[seats[position] for position in responders],
            reads=[answers[position].id for position in reads if position < len(answers)],
            with_synthesis=len(answers) in reads,
        )
        return partial(steering.start_round, by=self._by, step=table.step, request=request)

    async def _tests(self, before: list[str]) -> list[str]:
        tests = decisions.settling_tests(self.table)
        if not tests:
            return []
        preset = [tests.index(test) for test in before]
        chosen = await self.keyboard.several("Which tests will be run?", tests, preset)
        return [tests[position] for position in chosen]

    async def _revisit_date(self, before: date | None) -> date | None:
        typed = before.isoformat() if before else ""
        while typed := await self.keyboard.line("Revisit on (YYYY-MM-DD, or nothing): ", typed):
            with suppress(ValueError):
                if (day := date.fromisoformat(typed)) >= date.today() or day == before:
                    return day
            self.screen.say("That is not a date from today on.", "yellow")
        return None


def _file(typed: str) -> Source:
    """A path as it was typed, or as a terminal quotes a file that is dropped on it."""
    spellings = [typed]
    with suppress(ValueError):
        spellings += shlex.split(typed)[:1]
    try:
        paths = [Path(each).expanduser() for each in spellings]
        return local_file(next(filter(Path.exists, paths), paths[0]))
    except (OSError, RuntimeError, ValueError):
        raise Refusal(f"{typed} is neither a link nor a file.") from None
