"""Google Docs, Sheets and Slides, and other files in Drive.

A document is exported in its Office format, whose reader keeps struck-out text, links, tables and comments.
"""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from email.message import Message
from functools import partial
from pathlib import Path

import httpx
import jwt
from pydantic import BaseModel, ConfigDict, Field

from bot.config import ConnectorConfig
from bot.documents.model import SIGN_IN, TOO_LARGE, Unreadable
from bot.sources.connectors.access import (
    Account,
    address_of,
    connectors_of,
    is_at_api_host,
    read_with_connector,
)
from bot.sources.connectors.client import ApiClient, Json, Refused, refused
from bot.sources.models import Evidence
from bot.sources.notices import NeedsSetting, ReadDifferently, ServiceRefused, ShareWithBot
from bot.sources.reader import Link, LinkReader, Reader

# A service account's access tokens last an hour, so the setting holds its key.
SCOPE = "https://www.googleapis.com/auth/drive.readonly"
ASSERTION_LIFE_S = 600

API = "https://www.googleapis.com"
PUBLIC_DOCS = "https://docs.google.com"
PUBLIC_FILES = "https://drive.usercontent.google.com"

_HOSTS = ("docs.google.com", "drive.google.com")
# A link with /d/e/ is to a document that was published as a web page, and is read as one.
_PATH = re.compile(
    r"(?:/a/[^/]+)?/(?P<app>document|spreadsheets|presentation|file)(?:/u/\d+)?/d/(?!e/)(?P<id>[\w-]+)(?:/.*)?",
    re.A,
)
_NATIVE = "application/vnd.google-apps."
_OFFICE = "application/vnd.openxmlformats-officedocument."
_EXPORT_TYPES = {
    f"{_NATIVE}document": f"{_OFFICE}wordprocessingml.document",
    f"{_NATIVE}spreadsheet": f"{_OFFICE}spreadsheetml.sheet",
    f"{_NATIVE}presentation": f"{_OFFICE}presentationml.presentation",
    f"{_NATIVE}drawing": "image/png",
}
_PUBLIC_FORMATS = {"document": "docx", "spreadsheets": "xlsx", "presentation": "pptx"}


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


async def sign_in(reader: Reader, account: Account) -> tuple[str, str]:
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
        response = await ApiClient(reader, "Google", key.token_uri).request("", form=form)
    except Refused as error:
        if error.is_for("bad_request"):  # OAuth's answer to a revoked key.
            raise refused("Google", "token") from None
        raise
    return response.json()["access_token"], key.client_email


async def account_name(reader: Reader, account: Account) -> str:
    token, _email = await sign_in(reader, account)
    api = ApiClient(reader, "Google", _base(account), f"Bearer {token}")
    return str((await api.get("/drive/v3/about", {"fields": "user"}))["user"]["emailAddress"])


def _base(account: Account) -> str:
    return (account.config.api_base or API).removesuffix("/drive/v3")


def _takes(link: Link) -> bool:
    url = address_of(link)
    return _target(url) is not None and (url.host in _HOSTS or bool(_connectors(link)))


async def _read(link: Link) -> Evidence:
    url = address_of(link)
    target = _target(url)
    assert target
    app, file_id = target
    resource_key = re.sub(r"[^\w-]", "", url.params.get("resourcekey", ""), flags=re.A)

    async def signed_in(account: Account) -> Evidence:
        token, email = await sign_in(link.reader, account)
        headers = {"X-Goog-Drive-Resource-Keys": f"{file_id}/{resource_key}"} if resource_key else {}
        client = partial(ApiClient, link.reader, "Google", authorization=f"Bearer {token}", headers=headers)
        try:
            return await _export(link, client, _base(account), file_id)
        except Refused as error:
            if email and error.is_for("not_found"):
                raise Refused(ShareWithBot(account=email)) from None
            raise

    async def public() -> Evidence:
        if app in _PUBLIC_FORMATS:
            base, path, params = PUBLIC_DOCS, f"/{app}/d/{file_id}/export", {"format": _PUBLIC_FORMATS[app]}
        else:
            base, path, params = PUBLIC_FILES, "/download", {"id": file_id, "export": "download"}
        params |= {"resourcekey": resource_key} if resource_key else {}
        response = await ApiClient(link.reader, "Google", base).request(path, params, accept="*/*")
        if not (name := _file_name(response)):  # What is not a download is Google's sign-in page.
            raise Unreadable(SIGN_IN)
        found = await link.reader.read_file(name, response.content)
        return _as_a_viewers(found) if app in _PUBLIC_FORMATS else found

    return await read_with_connector(
        link, "Google", _connectors(link), signed_in, public if url.host in _HOSTS else None
    )


async def _export(link: Link, client: Callable[[str], ApiClient], base: str, file_id: str) -> Evidence:
    """`client` gives a signed-in client for an address."""
    api, path, any_drive = client(base), f"/drive/v3/files/{file_id}", {"supportsAllDrives": "true"}
    file = await api.get(path, any_drive | {"fields": "name,mimeType,capabilities/canComment,exportLinks"})
    if not (export_type := _EXPORT_TYPES.get(file["mimeType"])):
        if file["mimeType"].startswith(_NATIVE):  # A folder, a form or a shortcut.
            raise Unreadable(ServiceRefused(service="Google", problem="not_a_document"))
        response = await api.request(path, any_drive | {"alt": "media"}, accept="*/*")
        return await link.reader.read_file(file["name"], response.content)
    try:
        response = await api.request(f"{path}/export", {"mimeType": export_type}, accept="*/*")
        found = await link.reader.read_file(file["name"], response.content)
    except Refused as error:
        if not error.is_for("export_too_large"):
            raise
        found = await _large_export(link, client, base, file)
    return found if file["capabilities"]["canComment"] else _as_a_viewers(found)


async def _large_export(link: Link, client: Callable[[str], ApiClient], base: str, file: Json) -> Evidence:
    """The API exports up to 10 MB, but a file's `exportLinks` have no such limit."""

    async def read(media_type: str) -> Evidence:
        address = file.get("exportLinks", {}).get(media_type, "")
        if address.startswith((f"{PUBLIC_DOCS}/", f"{base}/")):  # The token goes to no other host.
            response = await client(address).request("", accept="*/*")
            if _file_name(response):
                return await link.reader.read_file(file["name"], response.content)
        raise refused("Google", "export_too_large")

    try:
        return await read(_EXPORT_TYPES[file["mimeType"]])
    except Unreadable as error:
        if error.notice != TOO_LARGE:
            raise
    found = await read("text/plain")
    return replace(found, notes=(*found.notes, ReadDifferently(gap="plain_text")))


def _as_a_viewers(export: Evidence) -> Evidence:
    """Google does not say whether an export lacks anything."""
    return replace(export, notes=(*export.notes, ReadDifferently(gap="viewers_export")))


def _target(url: httpx.URL) -> tuple[str, str] | None:
    """The app and the file id in a link."""
    if url.path in ("/open", "/uc") and re.fullmatch(r"[\w-]+", url.params.get("id", ""), re.A):
        return "file", url.params["id"]
    return (found["app"], found["id"]) if (found := _PATH.fullmatch(url.path)) else None


def _connectors(link: Link) -> list[ConnectorConfig]:
    url = address_of(link)
    return [each for each in connectors_of(link, "Google") if url.host in _HOSTS or is_at_api_host(url, each)]


def _file_name(response: httpx.Response) -> str | None:
    """Google gives the name twice: first in ASCII, then whole."""
    headers = Message()
    disposition = response.headers.get("content-disposition", "")
    headers["content-disposition"] = re.sub(r'filename="[^"]*";\s*(?=filename\*)', "", disposition)
    return headers.get_filename()


READER = LinkReader(_takes, _read)
