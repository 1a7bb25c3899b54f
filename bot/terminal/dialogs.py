"""The dialogs that collect an action's arguments."""

import shlex
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from bot import clock
from bot.core.errors import Refusal
from bot.core.formatting import labelled
from bot.core.i18n import _
from bot.decisions.models import Decision, Rating
from bot.decisions.outcomes import advisers
from bot.decisions.rules import due_on, settling_tests
from bot.decisions.wording import promised_test, rating_label, verdicts_before
from bot.engine.engine import Engine
from bot.sources import taking_out
from bot.sources.models import Source
from bot.table import actions, rounds, steering
from bot.table.action import Action, ActionCall, as_asker
from bot.table.arguments import (
    Arguments,
    ChosenSources,
    EditedBrief,
    NewDecision,
    NewInquiry,
    NewOutcome,
    NewPosition,
    NewResults,
    NewSources,
    NoArguments,
    PastedAnswer,
    RecordRequest,
    RoundRequest,
)
from bot.table.models import Person, Turn
from bot.table.prompts import material_for
from bot.table.public_view import PublicView
from bot.table.roundtable import Roundtable, RoundtableState
from bot.table.stored_text import brief_text, source_name
from bot.table.wording import responder_choices, words_choice
from bot.terminal.keyboard import Keyboard
from bot.terminal.order import local_file
from bot.terminal.screen import TerminalOutput
from bot.terminal.surface import links

# The terminal's dialogs for a decision's outcome and for the results of its tests.


async def ask_for_outcome(view: PublicView, keyboard: Keyboard) -> NewOutcome | None:
    """It starts from the outcome that stands, if there is one."""
    table = view.table
    decision = table.decisions[-1]
    old = decision.outcome
    text = await keyboard.text(_("How did it turn out? "), old.text if old else "")
    if not text:
        return None
    ratings = list(Rating)
    preset = [ratings.index(old.rating)] if old and old.rating else []
    chosen: list[int] = []
    while len(chosen) != 1:
        chosen = await keyboard.several(
            _("How did it go? Choose one."), [*map(rating_label, ratings)], preset
        )
    held_up = await _held_up(view, decision, keyboard)
    return NewOutcome(
        text=text,
        rating=ratings[chosen[0]],
        held_up=held_up,
        version=len(table.decisions) - 1,
        known_events=len(table.events),
    )


async def ask_for_results(
    table: RoundtableState, screen: TerminalOutput, keyboard: Keyboard
) -> NewResults | None:
    results = {}
    for test, progress in table.decisions[-1].promised_tests.items():
        screen.say(promised_test(test, progress))
        so_far = progress.result.text if progress.result else ""
        if text := await keyboard.text(_("What did it show? "), so_far):
            results[test] = text
    return NewResults(results=results, known_events=len(table.events)) if results else None


async def _held_up(view: PublicView, decision: Decision, keyboard: Keyboard) -> list[str] | None:
    """None if the person does not judge the verdicts. The last choice says that none of them held up."""
    seats = list(advisers(view.table, decision))
    if not seats:
        return None
    judged = decision.outcome.verdicts if decision.outcome else ()
    preset = [seats.index(each.label) for each in judged if each.held_up] or ([len(seats)] if judged else [])
    names = [
        *(labelled(label, words) for label, words in verdicts_before(view, decision)),
        _("All were wrong"),
    ]
    chosen = await keyboard.several(
        _("Whose verdicts held up? With none, they are not judged."), names, preset
    )
    return [seats[position] for position in chosen if position < len(seats)] if chosen else None


# The dialogs that collect an action's arguments. Each returns them, or None if the person backs out.


@dataclass(frozen=True)
class Dialogs:
    """Asks the person at the terminal about the roundtable as it was when they chose an action."""

    engine: Engine
    table: Roundtable
    screen: TerminalOutput
    keyboard: Keyboard

    @property
    def _by(self) -> Person:
        return self.table.asker

    async def call_for(self, action: Action[Any]) -> ActionCall[Any] | None:
        """The asker's use of this action, once they have confirmed it and given its arguments."""
        if action.warning and not await self.keyboard.confirm(
            _("{warning} Go on?").format(warning=action.warning(self.table))
        ):
            return None
        arguments = NoArguments() if action.arguments is NoArguments else await DIALOGS[action](self)
        return None if arguments is None else as_asker(action, self.table, arguments)

    async def get_record(self) -> RecordRequest:
        return RecordRequest(known_edition=self.table.record_edition)

    async def edit_brief(self) -> EditedBrief | None:
        assert self.table.brief
        self.screen.say(_("Enter saves, and Alt-Enter starts a new line."), "dim")
        text = await self.keyboard.text("", brief_text(self.table.brief.text))
        return EditedBrief(text=text) if text else None

    async def interject(self) -> RoundRequest | None:
        words = await self.keyboard.text(_("Your words to the table: "))
        return await self._round(words) if words else None

    async def response_round(self) -> RoundRequest | None:
        return await self._round(None)

    async def ask_host(self) -> NewInquiry | None:
        question = await self.keyboard.text(_("Your question to the Host: "))
        return NewInquiry(question=question) if question else None

    async def take_out_source(self) -> ChosenSources | None:
        sources = taking_out.removable_by(self.table, self._by.id)
        waiting = [position for position, source in enumerate(sources) if source.from_round is None]
        names = [source_name(each.name) for each in sources]
        chosen = await self.keyboard.several(_("Take out which?"), names, waiting)
        return ChosenSources(ids=[sources[position].id for position in chosen]) if chosen else None

    async def paste(self) -> PastedAnswer | None:
        if not (turn := await self._one_of(steering.pastable(self.table))):
            return None
        prompt = material_for(await self.engine.store.prompt_view(self.table), turn).prompt
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="prompt-", suffix=".txt") as file:
            file.write(str(prompt))
            file.flush()
            self.screen.unbroken(
                _("The exact prompt for @{label} is in {path}").format(label=turn.label, path=file.name)
            )
            for source in self.table.sources_for(turn.round):
                if source.pictures:
                    self.screen.unbroken(
                        _("Attach this file too: {location}").format(location=source.location)
                    )
            text = await self.keyboard.text(_("Run it, paste the answer, and press Enter: "))
        return PastedAnswer(turn=turn.id, text=text) if text else None

    async def replace_paste(self) -> PastedAnswer | None:
        if not (turn := await self._one_of(steering.replaceable(self.table))):
            return None
        text = await self.keyboard.text(_("Paste the whole answer again, and press Enter: "))
        return PastedAnswer(turn=turn.id, text=text) if text else None

    async def _one_of(self, turns: list[Turn]) -> Turn | None:
        labels = [f"@{turn.label}" for turn in turns]
        chosen = await self.keyboard.several(_("Which seat?"), labels, [0]) if len(turns) > 1 else [0]
        return turns[chosen[0]] if chosen else None

    async def add_source(self) -> NewSources | None:
        typed = await self.keyboard.line(_("A link, or the path of a file: "))
        if not typed:
            return None
        return NewSources(sources=links(typed, self._by) or [_file(typed)])

    async def position(self) -> NewPosition | None:
        view = await self.keyboard.text(_("What would you do? "))
        if not view:
            return None
        return NewPosition(view=view, reason=await self.keyboard.text(_("Why? ")))

    async def decide(self) -> NewDecision | None:
        table, ask = self.table, self.keyboard.text
        before = table.decision or Decision(by=self._by, at=table.now, what="", owner=self._by)
        what = await ask(_("What was decided? "), before.what)
        if not what:
            return None
        why = await ask(_("Why? "), before.why)
        dissent = await ask(_("Who dissents, and why? "), before.dissent)
        owner = await ask(_("Who owns it? "), before.owner.name) or self._by.name
        return NewDecision(
            what=what,
            why=why,
            dissent=dissent,
            owner=before.owner if owner == before.owner.name else Person(id=owner, name=owner),
            tests={test: await self._due_date(test) for test in await self._tests(before.tests)},
            revisit_on=await self._date(_("Revisit on (YYYY-MM-DD, or nothing): "), before.revisit_on),
            known_decisions=len(table.decisions),
        )

    async def outcome(self) -> NewOutcome | None:
        return await ask_for_outcome(await self.engine.store.view(self.table), self.keyboard)

    async def results(self) -> NewResults | None:
        return await ask_for_results(self.table, self.screen, self.keyboard)

    async def _round(self, words: str | None) -> RoundRequest | None:
        table, choose = self.table, self.keyboard.several
        offered = responder_choices(table)
        seats, usual = list(offered), range(len(rounds.usual_responders(table)))
        responders = await choose(_("Who responds?"), list(offered.values()), usual)
        if not responders:
            return None
        answers = table.answered
        names = [_("@{label}, round {round}").format(label=turn.label, round=turn.round) for turn in answers]
        latest = [position for position, turn in enumerate(answers) if turn in table.latest_answers]
        reads = await choose(
            _("What do they read?"), [*names, _("The synthesis")] if table.synthesis else names, latest
        )
        return RoundRequest(
            without_words=await self._words_to_take_out() if reads else None,
            words=words or await self.keyboard.text(_("Any words of your own: ")),
            responders=[seats[position] for position in responders],
            reads=[answers[position].id for position in reads if position < len(answers)],
            with_synthesis=len(answers) in reads,
        )

    async def _words_to_take_out(self) -> list[int]:
        said, out = rounds.earlier_words(self.table), rounds.words_taken_out(self.table)
        if not said:
            return []
        kept = await self.keyboard.several(
            _("Which earlier words still hold?"),
            [words_choice(self.table, each) for each in said],
            [position for position, each in enumerate(said) if each.number not in out],
        )
        return [each.number for position, each in enumerate(said) if position not in kept]

    async def _tests(self, before: list[str]) -> list[str]:
        tests = settling_tests(self.table)
        if not tests:
            return []
        preset = [tests.index(test) for test in before]
        chosen = await self.keyboard.several(_("Which tests will be run?"), tests, preset)
        return [tests[position] for position in chosen]

    async def _due_date(self, test: str) -> date | None:
        self.screen.say(test)
        return await self._date(_("Due on (YYYY-MM-DD, or nothing): "), due_on(self.table, test))

    async def _date(self, question: str, before: date | None) -> date | None:
        typed = before.isoformat() if before else ""
        while typed := await self.keyboard.line(question, typed):
            with suppress(ValueError):
                if (day := date.fromisoformat(typed)) >= clock.now().astimezone().date() or day == before:
                    return day
            self.screen.say(_("That is not a date from today on."), "yellow")
        return None


DIALOGS: dict[Action[Any], Callable[[Dialogs], Awaitable[Arguments | None]]] = {
    actions.EDIT_BRIEF: Dialogs.edit_brief,
    actions.RESPONSE_ROUND: Dialogs.response_round,
    actions.INTERJECT: Dialogs.interject,
    actions.ASK_HOST: Dialogs.ask_host,
    actions.TAKE_OUT_SOURCE: Dialogs.take_out_source,
    actions.PASTE: Dialogs.paste,
    actions.REPLACE_PASTE: Dialogs.replace_paste,
    actions.ADD_SOURCE: Dialogs.add_source,
    actions.ADD_POSITION: Dialogs.position,
    actions.DECIDE: Dialogs.decide,
    actions.RECORD_OUTCOME: Dialogs.outcome,
    actions.RECORD_RESULTS: Dialogs.results,
    actions.GET_RECORD: Dialogs.get_record,
}


def _file(typed: str) -> Source:
    """A path as it was typed, or as a terminal quotes a file that is dropped on it."""
    spellings = [typed]
    with suppress(ValueError):
        spellings += shlex.split(typed)[:1]
    try:
        paths = [Path(each).expanduser() for each in spellings]
        return local_file(next(filter(Path.exists, paths), paths[0]))
    except (OSError, RuntimeError, ValueError):
        raise Refusal(_("{text} is neither a link nor a file.").format(text=typed)) from None
