"""The stand-in's HTTP server made strict: tokens, scopes and rates, a log of the calls, and the faults."""

from aiohttp import web

from bot.sandbox.slack.api import SlackError
from bot.sandbox.slack.standin import SlackStandIn, bearer
from tests.support import slack_methods
from tests.support.slack_errors import Rejection
from tests.support.slack_faults import Fault, ServerError
from tests.support.slack_methods import METHODS
from tests.support.slack_rates import RateLimited, Rates

SIGN_IN_PAGE = "<!DOCTYPE html><html><title>Slack</title><h1>Sign in to your workspace</h1></html>"


class StrictGateway(SlackStandIn):
    """It refuses whatever Slack is documented or reported to refuse, so a test meets a limit before a user does."""

    def __init__(self, link, rate_limits):
        super().__init__(link)
        # A test may give the app other tokens than these.
        self._bot_token, self._app_token = self.bot_token, self.app_token
        self._rates = Rates() if rate_limits else None

    def _routes(self):
        return [*super()._routes(), web.get("/{permalink:(archives|files|docs|lists)/.+}", _sign_in)]

    async def _api(self, request):
        name, args = request.match_info["method"], dict(request.query)
        if request.content_type != "application/json":
            args |= await request.post()
        elif name in METHODS and METHODS[name].takes_json and request.can_read_body:
            args |= await _json_body(request)
        token = bearer(request) or args.get("token")
        args.pop("token", None)
        response = await self._logged(request, name, args, lambda: self._call(name, token, args))
        if token == self._bot_token:
            response.headers["x-oauth-scopes"] = ",".join(sorted(self.workspace.scopes))
        return response

    def _call(self, name, token, args):
        if name != "blocks.validate":  # It needs no token.
            self._check_token(name, token)
        if name == "apps.connections.open":
            return super()._call(name, self.app_token, args)
        if name not in METHODS:
            raise Rejection("unknown_method", name)
        if METHODS[name].scope:
            self.workspace.require_scope(METHODS[name].scope)
        if self._rates:
            self._rates.admit(name, args, self.workspace.now())
        return METHODS[name].run(self.workspace, args)

    def _check_token(self, name, token):
        if not token:
            raise SlackError("not_authed")
        if token not in (self._bot_token, self._app_token):
            raise SlackError("invalid_auth")
        if (token == self._app_token) != (name == "apps.connections.open"):
            raise SlackError("not_allowed_token_type")

    async def _respond(self, request):
        key, args = request.match_info["key"], await _json_body(request)
        return await self._logged(
            request, "response_url", args, lambda: slack_methods.respond(self.workspace, key, args), 404
        )

    async def _upload(self, request):
        file, content = request.match_info["file"], await request.read()
        return await self._logged(
            request,
            "upload",
            {"file": file},
            lambda: slack_methods.receive_file(self.workspace, file, content),
            400,
        )

    async def _download(self, request):
        scopes = self.workspace.scopes
        if bearer(request) != self._bot_token or "files:read" not in scopes:
            return await _sign_in(request)
        try:
            file = slack_methods.readable_file(self.workspace, request.match_info["file"])
        except SlackError:
            raise web.HTTPNotFound from None
        if file.mode == "quip" and "canvases:read" not in scopes:  # Reports differ on this.
            return await _sign_in(request)
        return web.Response(body=file.content, content_type=file.mimetype)

    async def _logged(self, request, name, args, run, error_status=200):
        fault = self.workspace.faults.take(name, args) or Fault(name)
        if fault.lose_response and request.transport:
            request.transport.abort()
        if fault.delay:
            await self.workspace.pause(fault.delay)
        try:
            if fault.error:
                raise fault.error
            result = run()
        except SlackError as error:
            self.workspace.log(name, args, error)
            return _refusal(error, error_status)
        self.workspace.log(name, args, None)
        return web.json_response({"ok": True, **result})


def _refusal(error, status):
    if isinstance(error, ServerError):
        return web.Response(status=500, text="<html><h1>Server Error</h1></html>", content_type="text/html")
    body = {"ok": False, "error": error.code}
    if isinstance(error, RateLimited):
        return web.json_response(body, status=429, headers={"Retry-After": str(error.retry_after)})
    if error.code == "missing_scope":
        body["needed"] = error.detail
    elif error.detail:
        body["response_metadata"] = {"messages": [f"[ERROR] {error.detail}"]}
    return web.json_response(body, status=status)


async def _json_body(request):
    try:
        body = await request.json()
        return {name: value for name, value in body.items() if value is not None}
    except (ValueError, AttributeError):
        raise web.HTTPBadRequest(text="invalid_json") from None


async def _sign_in(_):
    return web.Response(text=SIGN_IN_PAGE, content_type="text/html")
