"""Listeners turn what Slack sends into actions and new roundtables. None of them calls a model."""
