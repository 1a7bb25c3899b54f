"""A roundtable on the screen: its events, each once and in order, and a live view of what is under way."""

from collections.abc import Iterable

from rich.console import Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table

from bot import clock
from bot.core.features import feature_parts
from bot.core.formatting import labelled, labels, shorten, with_full_stop
from bot.core.i18n import N_, _
from bot.options.wording import named_lines
from bot.sources.models import Source
from bot.synthesis.markdown import amendments_markdown, synthesis_markdown
from bot.synthesis.wording import confirmation_facts, small_print
from bot.table import events
from bot.table.events import Event
from bot.table.jobs import side_calls
from bot.table.models import Status, Turn
from bot.table.notices import PasteReplaced
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.roundtable import RoundtableState, Stage
from bot.table.wording import legend_for, not_found_line, panel_kind, round_terms, source_state, turn_facts
from bot.terminal.screen import STYLE, Screen, styled

_UNDER_WAY = {
    Stage.READING: N_("Reading the sources"),
    Stage.BRIEFING: N_("The Host is drawing the topic brief"),
    Stage.SYNTHESIZING: N_("The Host is writing the synthesis"),
}


class TranscriptScreen(Screen):
    """A screen that remembers how much of a roundtable it has shown."""

    def __init__(self) -> None:
        super().__init__()
        self._events_shown = 0
        self._unconfirmed: list[int] = []  # The syntheses that were printed before the seats had replied.
        self._failures_shown: set[tuple[int, int]] = set()

    def opening(self, table: PublicRoundtable) -> None:
        line = _("A {panel} of {seats}") if table.is_panel else _("A roundtable of {seats}")
        line = line.format(panel=panel_kind(table), seats=labels(each.label for each in table.participants))
        self.say(table.question, "bold")
        for label, names in named_lines(table):
            self.say(labelled(label, names))
        self.say(f"{line} · {table.id}", "dim")

    def catch_up(self, view: PublicView) -> None:
        for event in view.table.events[self._events_shown :]:
            self._event(view, event)
        self._events_shown = len(view.table.events)
        for draft in [view.table.drafts[draft_id] for draft_id in self._unconfirmed]:
            if not draft.is_being_confirmed:
                self._unconfirmed.remove(draft.id)
                self.heading(_("Right of reply"), confirmation_facts(view, draft))
                self.markdown(amendments_markdown(view, draft, STYLE))
        for show_changes in feature_parts("terminal", "show_changes"):
            show_changes(self, view)
        for turn in view.table.turns_with(Status.FAILED):
            if not turn.was_interrupted and (turn.id, turn.attempt) not in self._failures_shown:
                self._failures_shown.add((turn.id, turn.attempt))
                self.say(
                    "\n" + _("@{label} failed: {cause}").format(label=turn.label, cause=turn.failure), "red"
                )

    def progress(self, table: RoundtableState, hint: str) -> Live:
        spinner = Spinner("dots")
        return self.live(lambda: Group("", _under_way(table, spinner), styled(hint, "dim")))

    def _event(self, view: PublicView, event: Event) -> None:
        table = view.table
        match event:
            case events.AnswerShown():
                self._answer(view, table.turns[event.turn])
            case events.Note(notice=PasteReplaced() as replaced) if not table.sealed:
                self.say(f"\n{replaced}", "dim italic")
                self._answer(view, table.turns[replaced.turn])
            case events.RoundStarted():
                this_round = table.rounds[event.round - 1]
                self.heading(
                    _("Round {round}").format(round=this_round.number),
                    [round_terms(table, this_round)],
                )
                if this_round.words:
                    self.say(this_round.words)
                if facts := table.facts_given_in(this_round.number):
                    self.say(facts.text)
            case events.SynthesisShown():
                draft = table.drafts[event.draft]
                self.heading(_("Host · synthesis"), small_print(view, draft))
                self.markdown(synthesis_markdown(view, draft, STYLE))
                if draft.is_being_confirmed:
                    self._unconfirmed.append(draft.id)
            case events.SourcesAdmitted():
                self.heading(_("Sources"), [_("every seat gets the same text")])
                self.say(source_lines(table.sources[number] for number in event.sources))
            case events.BriefSettled() if table.brief:
                self.heading(
                    _("Topic brief"), [_("yours") if table.brief.by else _("the Host's, not confirmed")]
                )
                self.say(str(table.brief.text))
            case events.Note() | events.RecordNote():
                self.say(f"\n{event.notice}", "dim italic")
            case _:
                for show_event in feature_parts("terminal", "show_event"):
                    show_event(self, view, event)

    def _answer(self, view: PublicView, turn: Turn) -> None:
        table, answer = view.table, view.answer(turn)
        title = f"@{turn.label}" + (
            " · " + _("round {round}").format(round=turn.round) if turn.round > 1 else ""
        )
        self.heading(title, turn_facts(table, turn, answer))
        self.markdown(answer.text)
        if line := not_found_line(turn, answer):
            self.say(f"\n{line}", "yellow")
        if answer.citations:
            links = (
                _("{link} (temporary link)").format(link=each.url) if each.temporary else each.url
                for each in answer.citations
            )
            self.say("\n" + _("Found by search: {links}").format(links=" ".join(links)), "dim")
        if letters := legend_for(table, turn, answer):
            self.say(f"\n{with_full_stop(letters)}", "dim")


def source_lines(sources: Iterable[Source]) -> str:
    return "\n".join(labelled(f"- {shorten(str(each.name), 120)}", source_state(each)) for each in sources)


def _under_way(table: RoundtableState, spinner: Spinner) -> RenderableType:
    grid = Table.grid(padding=(0, 1))
    if table.stage in _UNDER_WAY:
        grid.add_row(spinner, _(_UNDER_WAY[table.stage]))
        return grid
    for kind in side_calls(table):
        if kind.progress and table.stage is not Stage.ANSWERING:
            grid.add_row(spinner, _(kind.progress))
            return grid
    for turn in table.turns_with(*Status):
        label = styled(f"@{turn.label}", "bold")
        if turn.status is Status.OK:
            grid.add_row(styled("✓", "green"), label, _("answered"))
        elif turn.status is not Status.PENDING:
            grid.add_row(
                styled("✗", "red"), label, styled(str(turn.failure.cause) if turn.failure else _("disabled"))
            )
        elif table.participant(turn.label).route == "paste":
            grid.add_row("…", label, _("waits for you to paste its answer"))
        else:
            grid.add_row(
                spinner,
                label,
                _("thinking, {seconds} s").format(seconds=(clock.now() - turn.started_at).seconds),
            )
    return grid
