"""File readers, one module or package for each format. See `bot.sources.registry`."""
