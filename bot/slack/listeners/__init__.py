"""Listeners turn what Slack sends into actions and new roundtables. None of them calls a model.

A slash command is stored before it is acknowledged. Any other request is acknowledged as soon as its listener
ends, or after two seconds if it is still running.
"""
