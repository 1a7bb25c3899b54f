"""Which handler answers each button, form and event. The buttons' ids stand in old threads, so none may ever be dropped."""

from bot.core.domain.actions import ACTIONS
from bot.slack.listeners import home, offers, settings, starting
from bot.slack.listeners.action_forms import ACTION_FORMS
from bot.slack.listeners.actions import button_handler, review
from bot.slack.listeners.quotations import show_quotations
from bot.slack.listeners.routing import FormHandler, Handler
from bot.slack.views.messages.synthesis import SHOW_QUOTATIONS

BUTTONS: dict[str, Handler] = {
    **{action.id: button_handler(action) for action in ACTIONS.values()},
    "review": review,
    SHOW_QUOTATIONS: show_quotations,
    "ask_anyway": starting.ask_anyway,
    "accept_offer": offers.start_round,
    "offer_ask_host": offers.ask_host,
    "offer_round_form": offers.open_round_form,
    "home_search": home.search,
    "home_shelf": home.turn_to,
    "home_previous": home.turn_to,
    "home_next": home.turn_to,
    "home_ask": home.ask_in,
    "home_settings": settings.open_from_home,
}
FORMS: dict[str, FormHandler] = {
    "start": starting.submit_start,
    "channel_settings": settings.submit,
    **{form.id: form.submit for form in ACTION_FORMS},
}
EVENTS: dict[str, Handler] = {"app_mention": starting.mention, "app_home_opened": home.opened}
