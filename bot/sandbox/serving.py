"""Serving on loopback, for the stand-in, its page and the scripted models."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from bot.core.errors import SetupError

MAX_REQUEST_BYTES = 100 * 1024 * 1024


@asynccontextmanager
async def serving(app: web.Application, port: int = 0) -> AsyncIterator[str]:
    """Yield the server's address, which ends without a slash."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, "127.0.0.1", port, backlog=1024).start()
        except OSError as error:
            raise SetupError(
                f"The sandbox cannot use port {port} ({os.strerror(error.errno or 0)}). Set PORT to another."
            ) from None
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
