"""`make run`: the Slack app if a bot token is set, else the sandbox."""

import os
import sys
from pathlib import Path

from bot.core.errors import SetupError
from bot.settings import load_settings


def main() -> None:
    environment = dict(os.environ)  # As it is before `.env` is read into it.
    try:
        command = "serve" if load_settings().slack_bot_token else "sandbox"
    except SetupError as error:
        sys.exit(str(error))
    program = Path(sys.executable).with_name("roundtable")
    os.execve(program, [str(program), command], environment)


if __name__ == "__main__":
    main()
