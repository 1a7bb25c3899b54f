"""Printing to the terminal, or into a pipe."""

import sys
from collections.abc import Callable, Iterable

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.live import Live
from rich.markdown import Markdown, TableElement
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from bot.synthesis.markdown import Style
from bot.text.markdown import inline
from bot.text.sanitize import ZERO_WIDTH_SPACE, with_emphasis_as_meant
from bot.text.typed import printable

# Text from people, sources and models, made unable to act on a terminal.

# Rich's own parser drops whatever looks like HTML, such as `List<String>`, and the addresses of images.
_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["strikethrough", "table"])
    .disable(["image", "reference"])
)


class _WholeGrid(TableElement):
    """Rich would cut a long word short, and with it, an address."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements = Markdown.elements | {"table_open": _WholeGrid}


def styled(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def rendered(markdown: str) -> Markdown:
    """Markdown in which every link is followed by its address."""
    result = _Markdown("", hyperlinks=False, code_theme="ansi_dark")
    result.parsed = _PARSER.parse(with_emphasis_as_meant(printable(markdown)))
    for block in result.parsed:
        for token in block.children or ():
            # Entities and %1B in a link have been decoded by now.
            token.content = printable(token.content).replace(ZERO_WIDTH_SPACE, "")
            if token.type == "softbreak":
                token.type = "hardbreak"
    return result


MAX_WIDTH = 110

STYLE = Style(inline=inline, block=str, heading=lambda text: f"### {text}")


class Screen:
    """On a terminal, markdown is drawn. Into a pipe it goes as it was written."""

    def __init__(self) -> None:
        self._drawn = sys.stdout.isatty()
        self._console = Console(markup=False, emoji=False, highlight=False, force_terminal=self._drawn)
        # The items of each list that can still change, as they were printed. A terminal cannot edit them.
        self.lists_shown: dict[str, list[str]] = {}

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
