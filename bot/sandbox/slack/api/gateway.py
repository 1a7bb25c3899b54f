"""The HTTP side of the Web API: tokens, scopes, rates and faults, then the method itself."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from aiohttp import web

from bot.sandbox.slack import wire
from bot.sandbox.slack.api import app, chat, conversations, files, views
from bot.sandbox.slack.api.rates import Rates
from bot.sandbox.slack.errors import RateLimited, Rejection, SlackError
from bot.sandbox.slack.faults import Fault, ServerError
from bot.sandbox.slack.link import Link
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import Workspace

SIGN_IN_PAGE = "<!DOCTYPE html><html><title>Slack</title><h1>Sign in to your workspace</h1></html>"


class Method(NamedTuple):
    run: Callable[[Workspace, Json], Json]
    scope: str | None = None
    per_minute: int | None = None
    takes_json: bool = True


def _user_groups(space: Workspace, _: Json) -> Json:
    return {
        "usergroups": [{"id": id_, "handle": name[1:]} for id_, name in space.names.items() if id_[0] == "S"]
    }


# A method with no scope here either needs none, or needs one that depends on the kind of channel.
METHODS = {
    "auth.test": Method(app.auth_test),
    "auth.teams.list": Method(app.teams, None, 20, takes_json=False),
    "blocks.validate": Method(app.validate_blocks),
    "chat.postMessage": Method(chat.post_message, "chat:write"),
    "chat.postEphemeral": Method(chat.post_ephemeral, "chat:write", 100),
    "chat.update": Method(chat.update, "chat:write", 50),
    "chat.delete": Method(chat.delete, "chat:write", 50),
    "chat.getPermalink": Method(chat.get_permalink, takes_json=False),
    "conversations.join": Method(conversations.join, "channels:join", 50),
    "conversations.info": Method(conversations.info, None, 50, takes_json=False),
    "conversations.members": Method(conversations.members, None, 100, takes_json=False),
    "conversations.history": Method(conversations.history, None, 50),
    "conversations.replies": Method(conversations.replies, None, 50, takes_json=False),
    "users.list": Method(conversations.user_list, "users:read", 20, takes_json=False),
    "users.info": Method(conversations.user_info, "users:read", 100, takes_json=False),
    "users.conversations": Method(conversations.user_conversations, None, 50, takes_json=False),
    "views.open": Method(views.open_modal, None, 100),
    "views.push": Method(views.push, None, 100),
    "views.update": Method(views.update, None, 100),
    "views.publish": Method(views.publish, None, 100),
    "files.getUploadURLExternal": Method(files.get_upload_url, "files:write", 100, takes_json=False),
    "files.completeUploadExternal": Method(files.complete_upload, "files:write", 100, takes_json=False),
    "files.info": Method(files.info, "files:read", 100, takes_json=False),
    "slackLists.items.list": Method(files.list_items, "lists:read", 20),
    "usergroups.list": Method(_user_groups, "usergroups:read", 20),
    "files.delete": Method(files.delete, "files:write", 50),
}


class Gateway:
    """Serves the stand-in's HTTP routes."""

    def __init__(self, space: Workspace, link: Link, rate_limits: bool) -> None:
        self._space = space
        self._link = link
        self._rates = Rates() if rate_limits else None

    def routes(self) -> list[web.RouteDef]:
        return [
            web.route("*", "/api/{method}", self._api),
            web.get("/link", self._link.serve_socket),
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
        elif name in METHODS and METHODS[name].takes_json and request.can_read_body:
            args |= await _json_body(request)
        token = _bearer(request) or args.get("token")
        args.pop("token", None)
        response = await self._answer(request, name, args, lambda: self._call(name, token, args))
        if token == self._space.bot_token:
            response.headers["x-oauth-scopes"] = ",".join(sorted(self._space.scopes))
        return response

    def _call(self, name: str, token: str | None, args: Json) -> Json:
        if name == "blocks.validate":  # It needs no token.
            return METHODS[name].run(self._space, args)
        if not token:
            raise SlackError("not_authed")
        if token not in (self._space.bot_token, self._space.app_token):
            raise SlackError("invalid_auth")
        if (token == self._space.app_token) != (name == "apps.connections.open"):
            raise SlackError("not_allowed_token_type")
        if name == "apps.connections.open":
            return {"url": self._link.new_socket_url()}
        if name not in METHODS:
            raise Rejection("unknown_method", name)
        method = METHODS[name]
        if method.scope:
            self._space.require_scope(method.scope)
        if self._rates and name == "chat.postMessage":
            self._rates.admit_post(str(args.get("channel")), self._space.now())
        elif self._rates and method.per_minute:
            self._rates.admit(name, method.per_minute, self._space.now())
        return method.run(self._space, args)

    async def _respond(self, request: web.Request) -> web.Response:
        key, args = request.match_info["key"], await _json_body(request)
        return await self._answer(
            request, "response_url", args, lambda: chat.respond(self._space, key, args), 404
        )

    async def _upload(self, request: web.Request) -> web.Response:
        file, content = request.match_info["file"], await request.read()
        args = {"file": file}
        return await self._answer(
            request, "upload", args, lambda: files.receive(self._space, file, content), 400
        )

    async def _download(self, request: web.Request) -> web.Response:
        if _bearer(request) != self._space.bot_token or "files:read" not in self._space.scopes:
            return await _sign_in(request)
        try:
            file = files.readable(self._space, request.match_info["file"])
        except SlackError:
            raise web.HTTPNotFound from None
        if file.mode == "quip" and "canvases:read" not in self._space.scopes:  # Reports differ on this.
            return await _sign_in(request)
        return web.Response(body=file.content, content_type=wire.mimetype(file))

    async def _answer(
        self, request: web.Request, name: str, args: Json, run: Callable[[], Json], error_status: int = 200
    ) -> web.Response:
        fault = self._space.faults.take(name, args) or Fault(name)
        if fault.lose_response and request.transport:
            request.transport.abort()
        if fault.delay:
            await asyncio.sleep(fault.delay)
        try:
            if fault.error:
                raise fault.error
            result = run()
        except SlackError as error:
            self._space.log(name, args, error)
            return _refusal(error, error_status)
        self._space.log(name, args, None)
        return web.json_response({"ok": True, **result})


def _refusal(error: SlackError, status: int) -> web.Response:
    body: Json = {"ok": False, "error": error.code}
    if isinstance(error, ServerError):
        return web.Response(status=500, text="<html><h1>Server Error</h1></html>", content_type="text/html")
    if isinstance(error, RateLimited):
        return web.json_response(body, status=429, headers={"Retry-After": str(error.retry_after)})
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
