"""Modals and the App Home tab."""

from bot.sandbox.slack import wire
from bot.sandbox.slack.api.args import required
from bot.sandbox.slack.errors import Rejection, SlackError
from bot.sandbox.slack.model import User, View
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import Workspace

TRIGGER_LIFE_S = 3


def open_modal(space: Workspace, args: Json) -> Json:
    body = space.view(args.get("view"), "modal")
    user = _spend_trigger(space, args)
    user.modals.clear()
    return {"view": wire.view(space, space.push_modal(user, body))}


def push(space: Workspace, args: Json) -> Json:
    body = space.view(args.get("view"), "modal")
    user = _spend_trigger(space, args)
    if not user.modals:
        raise SlackError("not_found", "no modal is open")
    return {"view": wire.view(space, space.push_modal(user, body))}


def update(space: Workspace, args: Json) -> Json:
    name = args.get("external_id") or required(args, "view_id")
    on_show = (view for user in space.users.values() for view in (*user.modals, user.home) if view)
    view = next((view for view in on_show if name in (view.id, view.body.get("external_id"))), None)
    if not view:
        raise SlackError("not_found")
    _replace(view, space.view(args.get("view"), view.body["type"]), args)
    return {"view": wire.view(space, view)}


def publish(space: Workspace, args: Json) -> Json:
    user = space.users.get(required(args, "user_id"))
    if not user:
        raise Rejection("invalid_arguments", "user_id is not a user")
    body = space.view(args.get("view"), "home")
    if user.home:
        _replace(user.home, body, args)
    else:
        user.home = View(space.new_id("V"), user.id, body, space.names)
    return {"view": wire.view(space, user.home)}


def apply_response(space: Workspace, view: View, response: Json) -> None:
    """Do what the app's acknowledgement of a submitted form asks."""
    user = space.users[view.user]
    match response.get("response_action"):
        case None if not response:
            user.modals = [other for other in user.modals if other is not view]
        case "clear":
            user.modals.clear()
        case "update":
            view.replace(space.view(response.get("view"), "modal"))
        case "push":
            space.push_modal(user, space.view(response.get("view"), "modal"))
        case "errors":
            errors = response.get("errors") or {}
            inputs = {block["block_id"] for block in view.blocks if block["type"] == "input"}
            if not errors or not inputs.issuperset(errors):
                raise Rejection("invalid_response", f"errors must name input blocks, not {list(errors)}")
            view.errors = errors
        case _:
            raise Rejection("invalid_response", "a form's acknowledgement is empty or has a response_action")


def _replace(view: View, body: Json, args: Json) -> None:
    if args.get("hash") not in (None, view.hash):
        raise SlackError("hash_conflict")
    view.replace(body)


def _spend_trigger(space: Workspace, args: Json) -> User:
    trigger = space.triggers.get(required(args, "trigger_id"))
    if not trigger:
        raise Rejection("invalid_trigger_id")
    if trigger.used:
        raise Rejection("exchanged_trigger_id")
    if space.now() - trigger.issued_at > TRIGGER_LIFE_S:
        raise Rejection("expired_trigger_id")
    trigger.used = True
    return trigger.user
