"""Bearer tokens: reading them from the environment, and finding out whose one a request bears."""

import hashlib
import hmac
from collections.abc import Iterable, Mapping
from typing import Generic, TypeVar

from starlette.datastructures import Headers

from bot.core.errors import SetupError

Owner = TypeVar("Owner")


def read_tokens(variables: Iterable[str], environ: Mapping[str, str]) -> dict[str, str]:
    """The token in each of these variables, which is empty if it is not set. No two may be the same."""
    tokens: dict[str, str] = {}
    for variable in variables:
        token = environ.get(variable, "").strip()
        if not (token.isascii() and token.isprintable()):
            raise SetupError(f"{variable} holds a character that HTTP cannot carry. Use plain ASCII.")
        if other := next((name for name, each in tokens.items() if token and each == token), None):
            raise SetupError(
                f"{other} and {variable} hold the same token. Give each guest and client one of its own."
            )
        tokens[variable] = token
    return tokens


class BearerTokens(Generic[Owner]):
    """Knows the owner of each token. An empty token belongs to nobody."""

    def __init__(self, owners: Iterable[tuple[str, Owner]]) -> None:
        self._owners = [(_digest(token), owner) for token, owner in owners if token]

    def owner(self, headers: Headers) -> Owner | None:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        offered = _digest(token.strip())
        matches = [owner for digest, owner in self._owners if hmac.compare_digest(digest, offered)]
        return matches[0] if matches and scheme.lower() == "bearer" else None


def _digest(token: str) -> bytes:
    """Digests are all of one length, so a comparison does not even give a token's length away."""
    return hashlib.sha256(token.encode()).digest()
