"""Google's token endpoint, the Drive API v3, and the export links of documents that anyone may view."""

import json
from dataclasses import dataclass
from functools import cache
from urllib.parse import quote

import jwt
from aiohttp import web
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.services.server import StandIn

ACCESS_TOKEN = "google-stand-in-token"
ACCOUNT = "roundtable@acme.iam.gserviceaccount.com"
OFFICE = "application/vnd.openxmlformats-officedocument."
EXPORTS = {
    "document": ("docx", f"{OFFICE}wordprocessingml.document"),
    "spreadsheet": ("xlsx", f"{OFFICE}spreadsheetml.sheet"),
    "presentation": ("pptx", f"{OFFICE}presentationml.presentation"),
}


@cache
def _private_key():
    return rsa.generate_private_key(65537, 2048)


@dataclass
class File:
    name: str
    data: bytes
    app: str | None = "document"  # None for a file that was uploaded to Drive.
    shared_with_bot: bool = True
    public: bool = False
    may_comment: bool = False
    is_over_10_mb: bool = False
    text: str = ""


class Google(StandIn):
    def __init__(self):
        super().__init__()
        self.files = {}

    @property
    def key(self):
        """The service account's key, as the console gives it."""
        pem = _private_key().private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        fields = {"client_email": ACCOUNT, "private_key": pem.decode(), "token_uri": f"{self.url}/token"}
        return json.dumps({"type": "service_account", **fields}, indent=2)

    def routes(self):
        return [
            web.post("/token", self._token),
            web.get("/drive/v3/about", self._about),
            web.get("/feeds/download/{id}", self._export_link),
            web.get("/drive/v3/files/{id}", self._file),
            web.get("/drive/v3/files/{id}/export", self._export),
            web.get("/{app}/d/{id}/export", self._public_export),
            web.get("/ServiceLogin", self._sign_in_page),
        ]

    async def _token(self, request):
        form = await request.post()
        assert form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
        claims = jwt.decode(
            form["assertion"], _private_key().public_key(), ["RS256"], audience=f"{self.url}/token"
        )
        assert (claims["iss"], claims["scope"]) == (ACCOUNT, "https://www.googleapis.com/auth/drive.readonly")
        return {"access_token": ACCESS_TOKEN, "expires_in": 3599, "token_type": "Bearer"}

    def _sign_in(self, request):
        if request.headers.get("Authorization") != f"Bearer {ACCESS_TOKEN}":
            raise web.HTTPUnauthorized

    async def _about(self, request):
        self._sign_in(request)
        return {"user": {"emailAddress": ACCOUNT}}

    async def _export_link(self, request):
        file = self._find(request)
        data = file.text.encode() if request.query["exportFormat"] == "txt" else file.data
        return web.Response(body=data, headers={"Content-Disposition": 'attachment; filename="export"'})

    def _find(self, request):
        self._sign_in(request)
        file = self.files.get(request.match_info["id"])
        if not file or not file.shared_with_bot:
            raise web.HTTPNotFound
        return file

    async def _file(self, request):
        file = self._find(request)
        if request.query.get("supportsAllDrives") != "true":  # Every file here is in a shared drive.
            raise web.HTTPNotFound
        if request.query.get("alt") != "media":
            fields = {
                "name": file.name,
                "mimeType": f"application/vnd.google-apps.{file.app}" if file.app else "text/csv",
                "capabilities": {"canComment": file.may_comment},
            }
            if file.app:
                link = f"{self.url}/feeds/download/{request.match_info['id']}?exportFormat="
                formats = [EXPORTS[file.app], ("txt", "text/plain")]
                fields["exportLinks"] = {media_type: link + suffix for suffix, media_type in formats}
            return {name: value for name, value in fields.items() if name in request.query["fields"]}
        if file.app:
            raise web.HTTPForbidden(text='{"error": {"errors": [{"reason": "fileNotDownloadable"}]}}')
        return web.Response(body=file.data)

    async def _export(self, request):
        file = self._find(request)
        if request.query["mimeType"] != EXPORTS[file.app][1]:
            raise web.HTTPBadRequest
        if file.is_over_10_mb:
            raise web.HTTPForbidden(text='{"error": {"errors": [{"reason": "exportSizeLimitExceeded"}]}}')
        return web.Response(body=file.data)

    async def _public_export(self, request):
        file = self.files.get(request.match_info["id"])
        if not file or not file.public:
            raise web.HTTPFound("/ServiceLogin")
        suffix = EXPORTS[file.app][0]
        assert request.query["format"] == suffix
        name = f"{file.name}.{suffix}"
        names = f"filename=\"{name.encode('ascii', 'ignore').decode()}\"; filename*=UTF-8''{quote(name)}"
        return web.Response(body=file.data, headers={"Content-Disposition": f"attachment; {names}"})

    async def _sign_in_page(self, request):
        return web.Response(text="<title>Sign in - Google Accounts</title>", content_type="text/html")
