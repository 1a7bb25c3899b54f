"""The HTTP side of the Web API: tokens and scopes, then the method itself."""

from collections.abc import Callable
from typing import NamedTuple

from aiohttp import web

from bot.sandbox.slack import wire
from bot.sandbox.slack.api import app, chat, conversations, files, views
from bot.sandbox.slack.errors import Rejection, SlackError
from bot.sandbox.slack.link import Link
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import Workspace

SIGN_IN_PAGE = "<!DOCTYPE html><html><title>Slack</title><h1>Sign in to your workspace</h1></html>"


class Method(NamedTuple):
    run: Callable[[Workspace, Json], Json]
    scope: str | None = None
    takes_json: bool = True


def _user_groups(space: Workspace, _: Json) -> Json:
    return {
        "usergroups": [{"id": id_, "handle": name[1:]} for id_, name in space.names.items() if id_[0] == "S"]
    }


# A method with no scope here either needs none, or needs one that depends on the kind of channel.
METHODS = {
    "auth.test": Method(app.auth_test),
    "auth.teams.list": Method(app.teams, takes_json=False),
    "chat.postMessage": Method(chat.post_message, "chat:write"),
    "chat.postEphemeral": Method(chat.post_ephemeral, "chat:write"),
    "chat.update": Method(chat.update, "chat:write"),
    "chat.delete": Method(chat.delete, "chat:write"),
    "chat.getPermalink": Method(chat.get_permalink, takes_json=False),
    "conversations.join": Method(conversations.join, "channels:join"),
    "conversations.info": Method(conversations.info, takes_json=False),
    "conversations.list": Method(conversations.public_channels, "channels:read", takes_json=False),
    "conversations.members": Method(conversations.members, takes_json=False),
    "conversations.history": Method(conversations.history),
    "conversations.replies": Method(conversations.replies, takes_json=False),
    "users.list": Method(conversations.user_list, "users:read", takes_json=False),
    "users.info": Method(conversations.user_info, "users:read", takes_json=False),
    "users.conversations": Method(conversations.user_conversations, takes_json=False),
    "views.open": Method(views.open_modal),
    "views.push": Method(views.push),
    "views.update": Method(views.update),
    "views.publish": Method(views.publish),
    "files.getUploadURLExternal": Method(files.get_upload_url, "files:write", takes_json=False),
    "files.completeUploadExternal": Method(files.complete_upload, "files:write", takes_json=False),
    "files.info": Method(files.info, "files:read", takes_json=False),
    "slackLists.items.list": Method(files.list_items, "lists:read"),
    "usergroups.list": Method(_user_groups, "usergroups:read"),
    "files.delete": Method(files.delete, "files:write"),
}


class Gateway:
    """Serves the stand-in's HTTP routes."""

    methods = METHODS

    def __init__(self, link: Link) -> None:
        self.space = link.space
        self.link = link

    def routes(self) -> list[web.RouteDef]:
        return [
            web.route("*", "/api/{method}", self._api),
            web.get("/link", self.link.serve_socket),
            web.post("/respond/{key}", self._respond),
            web.post("/upload/{file}", self._upload),
            web.get("/files-pri/{team}-{file}/{name:.+}", self._download),
            web.get("/{permalink:(archives|files|docs|lists)/.+}", _sign_in),
        ]

    async def _api(self, request: web.Request) -> web.Response:
        name = request.match_info["method"]
        args: Json = dict(request.query)
        if request.content_type != "application/json":
            args |= await request.post()
        elif name in self.methods and self.methods[name].takes_json and request.can_read_body:
            args |= await _json_body(request)
        token = _bearer(request) or args.get("token")
        args.pop("token", None)
        response = await self._answer(request, name, args, lambda: self._call(name, token, args))
        if token == self.space.bot_token:
            response.headers["x-oauth-scopes"] = ",".join(sorted(self.space.scopes))
        return response

    def _call(self, name: str, token: str | None, args: Json) -> Json:
        if not token:
            raise SlackError("not_authed")
        if token not in (self.space.bot_token, self.space.app_token):
            raise SlackError("invalid_auth")
        if (token == self.space.app_token) != (name == "apps.connections.open"):
            raise SlackError("not_allowed_token_type")
        if name == "apps.connections.open":
            return {"url": self.link.new_socket_url()}
        if name not in self.methods:
            raise Rejection("unknown_method", name)
        method = self.methods[name]
        if method.scope:
            self.space.require_scope(method.scope)
        return self._run(name, args)

    def _run(self, name: str, args: Json) -> Json:
        return self.methods[name].run(self.space, args)

    async def _respond(self, request: web.Request) -> web.Response:
        key, args = request.match_info["key"], await _json_body(request)
        return await self._answer(
            request, "response_url", args, lambda: chat.respond(self.space, key, args), 404
        )

    async def _upload(self, request: web.Request) -> web.Response:
        file, content = request.match_info["file"], await request.read()
        args = {"file": file}
        return await self._answer(
            request, "upload", args, lambda: files.receive(self.space, file, content), 400
        )

    async def _download(self, request: web.Request) -> web.Response:
        if _bearer(request) != self.space.bot_token or "files:read" not in self.space.scopes:
            return await _sign_in(request)
        try:
            file = files.readable(self.space, request.match_info["file"])
        except SlackError:
            raise web.HTTPNotFound from None
        if file.mode == "quip" and "canvases:read" not in self.space.scopes:  # Reports differ on this.
            return await _sign_in(request)
        return web.Response(body=file.content, content_type=wire.mimetype(file))

    async def _answer(
        self, request: web.Request, name: str, args: Json, run: Callable[[], Json], error_status: int = 200
    ) -> web.Response:
        try:
            result = run()
        except SlackError as error:
            self.space.log(name, args, error)
            return self._refusal(error, error_status)
        self.space.log(name, args, None)
        return web.json_response({"ok": True, **result})

    def _refusal(self, error: SlackError, status: int) -> web.Response:
        body: Json = {"ok": False, "error": error.code}
        if error.code == "missing_scope":
            body["needed"] = error.detail
        elif error.detail:
            body["response_metadata"] = {"messages": [f"[ERROR] {error.detail}"]}
        return web.json_response(body, status=status)


async def _json_body(request: web.Request) -> Json:
    try:
        body = await request.json()
        return {name: value for name, value in body.items() if value is not None}
    except (ValueError, AttributeError):
        raise web.HTTPBadRequest(text="invalid_json") from None


def _bearer(request: web.Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


async def _sign_in(_: web.Request) -> web.Response:
    return web.Response(text=SIGN_IN_PAGE, content_type="text/html")
