"""A stand-in for Slack on loopback: the Web API, Socket Mode, and people who use the app.

It holds what the sandbox's page can lead to. The tests add Slack's limits, other kinds of workspace and faults.
"""
