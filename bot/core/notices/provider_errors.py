"""A provider's error reply: what to do about it, and then the provider's own words."""

from bot.core.i18n import _
from bot.core.notices import Notice


class ProviderError(Notice):
    """The base of these notices. The advice is our reading of the error, so the original stands beside it."""

    model: str
    key_variable: str
    said: str  # The provider's message, on one line and without keys.

    def advice(self) -> str:
        """A sentence that may hold the placeholders `{model}` and `{key_variable}`."""
        raise NotImplementedError

    def __str__(self) -> str:
        advice = self.advice().format(model=self.model, key_variable=self.key_variable)
        return _("{advice} The provider said: “{said}”.").format(advice=advice, said=self.said)


class KeyRejected(ProviderError, kind="provider_error.key_rejected"):
    def advice(self) -> str:
        return _("The provider did not accept the key; put one that may use this model in {key_variable}.")


class NoCredit(ProviderError, kind="provider_error.no_credit"):
    def advice(self) -> str:
        return _(
            "The account behind {key_variable} has no credit left; add some or raise its spending limit."
        )


class NoSuchModel(ProviderError, kind="provider_error.no_such_model"):
    def advice(self) -> str:
        return _("The provider has no model called {model} for this key; check model and api_base.")


class RateLimited(ProviderError, kind="provider_error.rate_limited"):
    def advice(self) -> str:
        return _("The provider is limiting this key's requests; retry in a few minutes.")


class GaveUp(ProviderError, kind="provider_error.gave_up"):
    def advice(self) -> str:
        return _("The provider gave up before the model finished; retry.")


class PromptTooLong(ProviderError, kind="provider_error.prompt_too_long"):
    def advice(self) -> str:
        return _("The prompt is more than {model} takes; use fewer sources, or set its max_input_tokens.")


class ContentBlocked(ProviderError, kind="provider_error.content_blocked"):
    def advice(self) -> str:
        return _("The provider's content rules blocked the request; reword it or use another seat.")


class ServerFault(ProviderError, kind="provider_error.server_fault"):
    def advice(self) -> str:
        return _("The provider had a fault of its own; retry later.")


class RequestRejected(ProviderError, kind="provider_error.request_rejected"):
    def advice(self) -> str:
        return _("The request was not accepted; check the seat's model and params.")


class SearchRejected(ProviderError, kind="provider_error.search_rejected"):
    def advice(self) -> str:
        return _("The provider would not search with {model}; run this seat without search.")
