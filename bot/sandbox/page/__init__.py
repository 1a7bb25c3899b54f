"""A local web page on the Slack stand-in. It draws whatever Block Kit the app sends."""
