"""Link readers, one module for each service. See `bot.sources.registry`."""
