"""The stand-in as a whole: its HTTP server, and how to add people and channels."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

from aiohttp import web

from bot.sandbox.slack import api, wire
from bot.sandbox.slack.errors import Rejection, SlackError
from bot.sandbox.slack.link import Link
from bot.sandbox.slack.model import BOT_USER_ID, OTHER_TEAM_ID, TEAM_ID, Channel, ChannelKind, User
from bot.sandbox.slack.person import Person
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import Workspace

MAX_REQUEST_BYTES = 100 * 1024 * 1024

SIGN_IN_PAGE = "<!DOCTYPE html><html><title>Slack</title><h1>Sign in to your workspace</h1></html>"


class SlackStandIn:
    """A Slack workspace on a loopback port. Use it as `async with SlackStandIn() as slack`."""

    team_id = TEAM_ID
    bot_user_id = BOT_USER_ID

    def __init__(self, gateway: "Gateway | None" = None) -> None:
        gateway = gateway or Gateway(Link(Workspace()))
        self.workspace, self.link = gateway.space, gateway.link
        self.bot_token = self.workspace.bot_token
        self.app_token = self.workspace.app_token
        self.signing_secret = self.workspace.signing_secret
        self.scopes = self.workspace.scopes
        self.calls = self.workspace.calls
        self.rejections = self.workspace.rejections

        app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        app.add_routes(gateway.routes())
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)

    async def __aenter__(self) -> Self:
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.workspace.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.workspace.team_url = f"{self.workspace.origin}/"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.link.close()
        await self._runner.cleanup()

    @property
    def api_url(self) -> str:
        return f"{self.workspace.origin}/api/"

    def add_user(
        self, name: str, admin: bool = False, external: bool = False, guest: bool = False, tz: str = "UTC"
    ) -> Person:
        user = User(
            self.workspace.new_id("U"), name, admin, guest, OTHER_TEAM_ID if external else TEAM_ID, tz
        )
        return Person(self.workspace.enrol(user), self.workspace, self.link)

    def add_channel(
        self,
        name: str,
        private: bool = False,
        members: Iterable[Person] = (),
        bot: bool = False,
        shared: bool = False,
    ) -> Channel:
        kind: ChannelKind = "private_channel" if private else "public_channel"
        return self.workspace.open_channel(name, kind, member_ids(members, bot), shared)


def member_ids(members: Iterable[Person], bot: bool) -> list[str]:
    return [person.id for person in members] + ([BOT_USER_ID] if bot else [])


class Method(NamedTuple):
    run: Callable[[Workspace, Json], Json]
    scope: str | None = None
    takes_json: bool = True


# A method with no scope here either needs none, or needs one that depends on the kind of channel.
METHODS = {
    "auth.test": Method(api.auth_test),
    "chat.postMessage": Method(api.post_message, "chat:write"),
    "chat.postEphemeral": Method(api.post_ephemeral, "chat:write"),
    "chat.update": Method(api.update_message, "chat:write"),
    "chat.delete": Method(api.delete_message, "chat:write"),
    "conversations.join": Method(api.join, "channels:join"),
    "conversations.info": Method(api.channel_info, takes_json=False),
    "conversations.list": Method(api.public_channels, "channels:read", takes_json=False),
    "conversations.members": Method(api.channel_members, takes_json=False),
    "conversations.history": Method(api.history),
    "conversations.replies": Method(api.replies, takes_json=False),
    "users.list": Method(api.user_list, "users:read", takes_json=False),
    "users.info": Method(api.user_info, "users:read", takes_json=False),
    "users.conversations": Method(api.user_conversations, takes_json=False),
    "views.open": Method(api.open_modal),
    "views.update": Method(api.update_view),
    "views.publish": Method(api.publish_view),
    "files.getUploadURLExternal": Method(api.get_upload_url, "files:write", takes_json=False),
    "files.completeUploadExternal": Method(api.complete_upload, "files:write", takes_json=False),
    "files.info": Method(api.file_info, "files:read", takes_json=False),
    "usergroups.list": Method(api.user_groups, "usergroups:read"),
    "files.delete": Method(api.delete_file, "files:write"),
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
            request, "response_url", args, lambda: api.respond(self.space, key, args), 404
        )

    async def _upload(self, request: web.Request) -> web.Response:
        file, content = request.match_info["file"], await request.read()
        args = {"file": file}
        return await self._answer(
            request, "upload", args, lambda: api.receive_file(self.space, file, content), 400
        )

    async def _download(self, request: web.Request) -> web.Response:
        if _bearer(request) != self.space.bot_token or "files:read" not in self.space.scopes:
            return await _sign_in(request)
        try:
            file = api.readable_file(self.space, request.match_info["file"])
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
