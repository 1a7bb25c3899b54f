"""Calls to Slack: the Web API, the connection, and lookups of people, channels and threads."""
