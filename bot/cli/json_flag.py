"""Keeping the promise of `--json` even when the command line cannot be read."""

from typing import Any

from typer.core import TyperCommand


class JsonCommand(TyperCommand):
    """A command that, given `--json`, also reports a wrong command line as JSON."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        wants_json = "--json" in args
        try:
            return super().parse_args(ctx, args)
        except Exception as error:
            if wants_json and hasattr(error, "format_message"):  # Typer's usage errors have no public class.
                from bot.terminal.json_report import Report, SearchReport, print_json

                report = SearchReport() if self.name == "search" else Report()
                report.fail("usage", error.format_message())
                print_json(report.result)
            raise
