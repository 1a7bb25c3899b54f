"""A local web page on the Slack stand-in. It draws whatever Block Kit the app sends."""

from bot.sandbox.page.server import serve_page

__all__ = ["serve_page"]
