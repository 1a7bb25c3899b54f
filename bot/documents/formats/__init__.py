"""File readers, one module or package for each format. See `bot.documents.registry`."""
