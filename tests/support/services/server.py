"""What the stand-ins share: a server that remembers its requests, and answers that a test puts first."""

from aiohttp import web


class StandIn:
    def __init__(self):
        self.requests = []
        self.url = ""
        self._interruptions = []

    def routes(self):
        raise NotImplementedError

    def interrupt(self, path_end, status, body=None, **headers):
        """Answer the next request whose path ends so with this, as a rate limit or a redirect would."""
        named = {name.replace("_", "-"): str(value) for name, value in headers.items()}
        self._interruptions.append((path_end, web.json_response(body or {}, status=status, headers=named)))

    @property
    def authorizations(self):
        return {request.headers.get("Authorization") for request in self.requests}

    async def __aenter__(self):
        @web.middleware
        async def remember(request, handler):
            self.requests.append(request)
            for each in self._interruptions:
                if request.path.endswith(each[0]):
                    self._interruptions.remove(each)
                    return each[1]
            answer = await handler(request)
            if not isinstance(answer, web.StreamResponse):
                answer = web.json_response(answer)
            answer.enable_compression()
            return answer

        app = web.Application(middlewares=[remember])
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
