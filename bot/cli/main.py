"""The entry point, which shows an error that is meant for a person without a traceback."""

import sys

from bot.cli.commands import app
from bot.core.errors import Refusal, SetupError


def main() -> None:
    try:
        app(prog_name="roundtable")
    except (Refusal, SetupError) as error:
        from bot.text.markdown import printable  # Here, so that a command starts quickly.

        sys.exit(printable(str(error)))
