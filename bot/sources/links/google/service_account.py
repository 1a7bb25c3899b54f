"""Signing in to Google as a service account. Its access tokens last an hour, so the setting holds its key."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

import jwt
from pydantic import BaseModel, ConfigDict, Field

from bot.core.notices.connectors import NeedsSetting, ServiceRefused
from bot.core.notices.unreadable import ErrorStatus
from bot.documents.model import Unreadable
from bot.sources.connectors.access import Account
from bot.sources.connectors.client import ApiClient, Refused
from bot.sources.registry import Link

SCOPE = "https://www.googleapis.com/auth/drive.readonly"
ASSERTION_LIFE_S = 600


class ServiceAccountKey(BaseModel):
    """The JSON key that Google Cloud's console gives out."""

    model_config = ConfigDict(hide_input_in_errors=True)

    client_email: str
    private_key: str = Field(repr=False)
    token_uri: str = "https://oauth2.googleapis.com/token"

    def assertion(self) -> str:
        """The signed request for an access token."""
        now = int(time.time())
        claims = {"iss": self.client_email, "scope": SCOPE, "aud": self.token_uri}
        return jwt.encode(claims | {"iat": now, "exp": now + ASSERTION_LIFE_S}, self.private_key, "RS256")


def load_key(token: str) -> ServiceAccountKey | None:
    """The key that a token holds or is the path of, or None if it is an access token.

    Raises `ValueError`, whose message holds no part of the token, if it is none of these.
    """
    is_path = token.endswith(".json") or token.startswith(("/", "~", "./"))
    if not (is_path or token.startswith("{")) and token.isascii() and token.isprintable():
        return None
    with suppress(OSError, ValueError, TypeError, RuntimeError, jwt.PyJWTError):
        key = ServiceAccountKey.model_validate_json(
            Path(token).expanduser().read_bytes() if is_path else token
        )
        key.assertion()
        return key
    raise ValueError("it is neither a service account's JSON key nor the path of one")


async def sign_in(link: Link, account: Account) -> tuple[str, str]:
    """An access token, and the account's address if it is known."""
    try:
        key = await asyncio.to_thread(load_key, account.token)
    except ValueError:
        variable = account.config.token_env
        raise Refused(NeedsSetting(service="Google", setting="token_env", variable=variable)) from None
    if key is None:
        return account.token, ""
    assertion = await asyncio.to_thread(key.assertion)
    form = {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion}
    try:
        response = await ApiClient(link, "Google", key.token_uri).request("", form=form)
    except Unreadable as error:
        if error.notice == ErrorStatus(status="400 Bad Request"):  # OAuth's answer to a revoked key.
            raise Refused(ServiceRefused(service="Google", problem="token")) from None
        raise
    return response.json()["access_token"], key.client_email
