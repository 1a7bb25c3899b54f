"""Printing to the terminal, or into a pipe."""

import sys
from collections.abc import Callable, Iterable

from rich.console import Console, RenderableType
from rich.live import Live
from rich.rule import Rule

from bot.synthesis.markdown import Style
from bot.terminal.text import rendered, styled
from bot.text.markdown import inline, printable

MAX_WIDTH = 110

STYLE = Style(inline=inline, block=str, heading=lambda text: f"### {text}")


class Screen:
    """On a terminal, markdown is drawn. Into a pipe it goes as it was written."""

    def __init__(self) -> None:
        self._drawn = sys.stdout.isatty()
        self._console = Console(markup=False, emoji=False, highlight=False, force_terminal=self._drawn)

    def say(self, text: str = "", style: str = "") -> None:
        if self._drawn:
            self._console.print(styled(text, style))
        else:  # Rich would turn tabs into spaces.
            print(printable(text), flush=True)

    def unbroken(self, text: str) -> None:
        """Print text unchanged, because it will be copied or read by a program."""
        self._console.print(styled(text), soft_wrap=True)

    def warn(self, text: str) -> None:
        print(printable(text), file=sys.stderr, flush=True)

    def heading(self, title: str, small_print: Iterable[str] = ()) -> None:
        self.say()
        if self._drawn:
            self._draw(Rule(styled(title, "bold cyan"), align="left", style="cyan"))
        else:
            self.say(f"## {title}")
        if facts := " · ".join(small_print):
            self.say(facts, "dim")
        self.say()

    def live(self, draw: Callable[[], RenderableType]) -> Live:
        """A view that is drawn again and again, and leaves nothing behind."""
        return Live(console=self._console, transient=True, refresh_per_second=8, get_renderable=draw)

    def markdown(self, text: str) -> None:
        if self._drawn:
            self._draw(rendered(text))
        else:
            print(printable(text), flush=True)

    def _draw(self, renderable: RenderableType) -> None:
        self._console.print(renderable, width=min(self._console.width, MAX_WIDTH))
