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


class KeyWithheld(ProviderError, kind="provider_error.key_withheld"):
    def advice(self) -> str:
        return _(
            "The seat has an address of its own, so no key was sent; "
            "name the variable that holds this server's key in api_key_env."
        )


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


class KeyOfAnotherRegion(ProviderError, kind="provider_error.key_of_another_region"):
    def advice(self) -> str:
        return _(
            "The provider did not accept the key in {key_variable}. "
            "A key works only in its own region, so check DASHSCOPE_API_BASE too."
        )


class LowCredit(ProviderError, kind="provider_error.low_credit"):
    def advice(self) -> str:
        return _("The account behind {key_variable} has too little credit for an answer; add some.")


class NoQuota(ProviderError, kind="provider_error.no_quota"):
    def advice(self) -> str:
        return _(
            "The plan behind {key_variable} has no quota for {model}; turn on billing, or use another model."
        )


class OverTokensPerMinute(ProviderError, kind="provider_error.over_tokens_per_minute"):
    def advice(self) -> str:
        return _(
            "The request has more tokens than this key may use in a minute; "
            "use fewer sources, or raise the account's tier."
        )


class DataPolicy(ProviderError, kind="provider_error.data_policy"):
    def advice(self) -> str:
        return _(
            "No host of {model} meets the account's privacy settings; change them, or use another model."
        )


class RegionBlocked(ProviderError, kind="provider_error.region_blocked"):
    def advice(self) -> str:
        return _("The provider does not serve the region that the bot runs in; use another seat.")


class NeedsPackage(ProviderError, kind="provider_error.needs_package"):
    def advice(self) -> str:
        return _("{model} needs a Python package that is not installed; install it beside Roundtable.")
