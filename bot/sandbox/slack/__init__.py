"""A stand-in for Slack on loopback: the Web API, Socket Mode, and people who use the app."""

from bot.sandbox.slack.errors import CannotDo
from bot.sandbox.slack.link import Ack
from bot.sandbox.slack.model import Call, Channel, File, Message, View
from bot.sandbox.slack.person import Person
from bot.sandbox.slack.standin import SlackStandIn

__all__ = ["Ack", "Call", "CannotDo", "Channel", "File", "Message", "Person", "SlackStandIn", "View"]
