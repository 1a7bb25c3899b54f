"""The check that each client has a token of its own."""

from collections.abc import Mapping

from bot.bearer import read_tokens
from bot.config import Config
from bot.core.errors import SetupError
from bot.doctor.finding import Finding


def clients(config: Config, environ: Mapping[str, str]) -> list[Finding]:
    if not config.clients:
        return []
    try:
        tokens = read_tokens(config.token_variables, environ)
    except SetupError as error:
        return [Finding("FAIL", "Clients", str(error))]
    mend = "Put a new token in it, such as the output of `openssl rand -hex 32`, and give that to the client."
    return [
        Finding("ok", client.name, f"a client, with its token in {client.token_env}")
        if tokens[client.token_env]
        else Finding("FAIL", client.name, f"{client.token_env} is not set. {mend}")
        for client in config.clients
    ]
