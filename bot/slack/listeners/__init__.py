"""Listeners turn what Slack sends into actions and new roundtables. None of them calls a model.

`routes` says which handler answers what, and `receiver` when a request is stored and acknowledged.
"""
