"""Text from people, sources and models, made unable to act on a terminal."""

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown, TableElement
from rich.table import Table
from rich.text import Text

from bot.text.markdown import printable
from bot.text.sanitize import ZERO_WIDTH_SPACE, with_emphasis_as_meant

# Rich's own parser drops whatever looks like HTML, such as `List<String>`, and the addresses of images.
_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["strikethrough", "table"])
    .disable(["image", "reference"])
)


class _WholeTable(TableElement):
    """Rich would cut a long word short, and with it, an address."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements = Markdown.elements | {"table_open": _WholeTable}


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
