"""Link readers, one module for each service. See `bot.documents.registry`."""
