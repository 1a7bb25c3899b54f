"""Google Docs, Sheets and Slides, and other files in Drive.

A document is exported in its Office format, whose reader keeps struck-out text, links, tables and comments.
"""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import replace
from email.message import Message
from pathlib import Path

import httpx
import jwt
from pydantic import BaseModel, ConfigDict, Field

from bot.documents.model import SIGN_IN, TOO_LARGE, Unreadable
from bot.sources.connectors.access import Account, Link, read_with_connector
from bot.sources.connectors.client import ApiClient, Json, Refused, refused
from bot.sources.models import Evidence
from bot.sources.notices import NeedsSetting, ReadDifferently, ServiceRefused, ShareWithBot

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
_VIEWERS_EXPORT = ReadDifferently(gap="viewers_export")  # Google does not say whether it lacks anything.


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


async def _sign_in(account: Account) -> tuple[ApiClient, str]:
    """A client for Drive, and the account's address if it is known."""
    try:
        key = await asyncio.to_thread(load_key, account.token)
    except ValueError:
        variable = account.config.token_env
        raise Refused(NeedsSetting(service="Google", setting="token_env", variable=variable)) from None
    token = await _access_token(account, key) if key else account.token
    base = (account.config.api_base or API).removesuffix("/drive/v3")
    return ApiClient(account.reader, "Google", base, f"Bearer {token}"), key.client_email if key else ""


async def _access_token(account: Account, key: ServiceAccountKey) -> str:
    assertion = await asyncio.to_thread(key.assertion)
    form = {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion}
    try:
        response = await ApiClient(account.reader, "Google", key.token_uri).request("", form=form)
    except Refused as error:
        if error.is_for("bad_request"):  # OAuth's answer to a revoked key.
            raise refused("Google", "token") from None
        raise
    return str(response.json()["access_token"])


async def account_name(account: Account) -> str:
    api, _email = await _sign_in(account)
    return str((await api.get("/drive/v3/about", {"fields": "user"}))["user"]["emailAddress"])


async def read_link(link: Link) -> Evidence | None:
    is_google = link.url.host in _HOSTS
    connectors = link.connectors("Google", at_any_host=is_google)
    if not ((target := _target(link.url)) and (is_google or connectors)):
        return None
    app, file_id = target
    resource_key = re.sub(r"[^\w-]", "", link.url.params.get("resourcekey", ""), flags=re.A)

    async def signed_in(account: Account) -> Evidence:
        api, email = await _sign_in(account)
        if resource_key:
            api.headers = {"X-Goog-Drive-Resource-Keys": f"{file_id}/{resource_key}"}
        try:
            return await _export(api, file_id)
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
        return found.noting(_VIEWERS_EXPORT) if app in _PUBLIC_FORMATS else found

    return await read_with_connector(link, "Google", connectors, signed_in, public if is_google else None)


async def _export(api: ApiClient, file_id: str) -> Evidence:
    path, any_drive = f"/drive/v3/files/{file_id}", {"supportsAllDrives": "true"}
    file = await api.get(path, any_drive | {"fields": "name,mimeType,capabilities/canComment,exportLinks"})
    if not (export_type := _EXPORT_TYPES.get(file["mimeType"])):
        if file["mimeType"].startswith(_NATIVE):  # A folder, a form or a shortcut.
            raise Unreadable(ServiceRefused(service="Google", problem="not_a_document"))
        response = await api.request(path, any_drive | {"alt": "media"}, accept="*/*")
        return await api.reader.read_file(file["name"], response.content)
    try:
        response = await api.request(f"{path}/export", {"mimeType": export_type}, accept="*/*")
        found = await api.reader.read_file(file["name"], response.content)
    except Refused as error:
        if not error.is_for("export_too_large"):
            raise
        found = await _large_export(api, file)
    return found if file["capabilities"]["canComment"] else found.noting(_VIEWERS_EXPORT)


async def _large_export(api: ApiClient, file: Json) -> Evidence:
    """The API exports up to 10 MB, but a file's `exportLinks` have no such limit."""

    async def read_as(media_type: str) -> Evidence:
        address = file.get("exportLinks", {}).get(media_type, "")
        if address.startswith((f"{PUBLIC_DOCS}/", f"{api.base}/")):  # The token goes to no other host.
            response = await replace(api, base=address).request("", accept="*/*")
            if _file_name(response):
                return await api.reader.read_file(file["name"], response.content)
        raise refused("Google", "export_too_large")

    try:
        return await read_as(_EXPORT_TYPES[file["mimeType"]])
    except Unreadable as error:
        if error.notice != TOO_LARGE:
            raise
    return (await read_as("text/plain")).noting(ReadDifferently(gap="plain_text"))


def _target(url: httpx.URL) -> tuple[str, str] | None:
    """The app and the file id in a link."""
    if url.path in ("/open", "/uc") and re.fullmatch(r"[\w-]+", url.params.get("id", ""), re.A):
        return "file", url.params["id"]
    return (found["app"], found["id"]) if (found := _PATH.fullmatch(url.path)) else None


def _file_name(response: httpx.Response) -> str | None:
    """Google gives the name twice: first in ASCII, then whole."""
    headers = Message()
    disposition = response.headers.get("content-disposition", "")
    headers["content-disposition"] = re.sub(r'filename="[^"]*";\s*(?=filename\*)', "", disposition)
    return headers.get_filename()
