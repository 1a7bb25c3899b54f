"""A loopback server for scripted models. It speaks just enough of OpenAI's chat completions to be called."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from aiohttp import web

MAX_REQUEST_BYTES = 32_000_000
CHARS_PER_TOKEN = 4


@asynccontextmanager
async def serve_models(respond: Callable[[str, str, str], Awaitable[str]]) -> AsyncIterator[str]:
    """Yield the server's `api_base`. `respond` takes the model's name, the system text and the user's text."""

    async def complete(request: web.Request) -> web.Response:
        body = await request.json()
        said = {message["role"]: _text_of(message["content"]) for message in body["messages"]}
        text = await respond(body["model"], said.get("system", ""), said["user"])
        read, written = len("".join(said.values())) // CHARS_PER_TOKEN, len(text) // CHARS_PER_TOKEN
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        return web.json_response({"model": body["model"], "choices": [choice], "usage": usage})

    app = web.Application(client_max_size=MAX_REQUEST_BYTES)
    app.router.add_post("/v1/chat/completions", complete)
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    finally:
        await runner.cleanup()


def _text_of(content: str | list[dict[str, str]]) -> str:
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
