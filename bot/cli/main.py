"""The entry point, which shows an error that is meant for a person without a traceback."""

import gc
import sys

from bot.cli.commands import app
from bot.core.errors import Refusal, SetupError

# Python collects garbage after 700 new objects, which slows the imports, and every request under load.
YOUNG_OBJECTS = 50_000


def main() -> None:
    gc.set_threshold(YOUNG_OBJECTS)
    try:
        app(prog_name="roundtable")
    except (Refusal, SetupError) as error:
        from bot.text.markdown import printable  # Here, so that a command starts quickly.

        sys.exit(printable(str(error)))
    finally:
        gc.freeze()  # Otherwise Python takes tenths of a second to free memory that the system takes back anyway.
