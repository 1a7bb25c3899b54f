"""The Web API's methods that nothing in the sandbox leads to."""

from bot.sandbox.slack import wire
from bot.sandbox.slack.api import message_at, readable_file, spend_trigger
from bot.sandbox.slack.errors import SlackError, required
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.standin import Method
from bot.sandbox.slack.workspace import Workspace


def teams(space: Workspace, args: Json) -> Json:
    found, paging = space.page(space.granted_teams, args)
    return {"teams": [{"id": team_id, "name": team_id} for team_id in found], **paging}


def get_permalink(space: Workspace, args: Json) -> Json:
    message = message_at(space.visible_channel(required(args, "channel")), required(args, "message_ts"))
    return {"channel": message.channel.id, "permalink": space.permalink(message)}


def list_items(space: Workspace, args: Json) -> Json:
    file = readable_file(space, required(args, "list_id"))
    if file.mode != "list":
        raise SlackError("list_not_found")
    found, paging = space.page(file.items, args)
    return {"items": found, **paging}


def push_view(space: Workspace, args: Json) -> Json:
    body = space.view(args.get("view"), "modal")
    user = spend_trigger(space, args)
    if not user.modals:
        raise SlackError("not_found", "no modal is open")
    return {"view": wire.view(space, space.push_modal(user, body))}


FURTHER_METHODS = {
    "auth.teams.list": Method(teams, takes_json=False),
    "chat.getPermalink": Method(get_permalink, takes_json=False),
    "views.push": Method(push_view),
    "slackLists.items.list": Method(list_items, "lists:read"),
}
