"""Why a model call was not made, or brought no usable answer."""

from bot.core.i18n import _
from bot.core.notice import Notice


class UnknownProvider(Notice, kind="model_call.unknown_provider"):
    model: str
    example: str

    def __str__(self) -> str:
        return _("No provider is known for {model}; write it as provider/name, such as {example}.").format(
            model=self.model, example=self.example
        )


class ModelRetired(Notice, kind="model_call.model_retired"):
    model: str
    successor: str

    def __str__(self) -> str:
        return _("The provider has retired {model}; write {successor} instead.").format(
            model=self.model, successor=self.successor
        )


class WouldSignIn(Notice, kind="model_call.would_sign_in"):
    variable: str

    def __str__(self) -> str:
        return _(
            "The seat's api_base would be sent your account's credentials; "
            "if you trust it with them, put that address in {variable}."
        ).format(variable=self.variable)


class RegionNotFound(Notice, kind="model_call.region_not_found"):
    key_variable: str
    base_variable: str

    def __str__(self) -> str:
        return _(
            "No region that could be reached accepted the key in {key_variable}; "
            "check the key, or put its region's address in {base_variable}."
        ).format(key_variable=self.key_variable, base_variable=self.base_variable)


class KeyNotSet(Notice, kind="model_call.key_not_set"):
    variable: str

    def __str__(self) -> str:
        return _("{variable} is not set; put the key in it.").format(variable=self.variable)


class KeyMalformed(Notice, kind="model_call.key_malformed"):
    variable: str

    def __str__(self) -> str:
        return _("{variable} holds a character that no key has; paste the key again.").format(
            variable=self.variable
        )


class AddressMalformed(Notice, kind="model_call.address_malformed"):
    variable: str

    def __str__(self) -> str:
        return _("Set {variable} to an http:// or https:// address.").format(variable=self.variable)


class CannotSearch(Notice, kind="model_call.cannot_search"):
    model: str

    def __str__(self) -> str:
        return _(
            "{model} cannot search the web; "
            "use a model from Anthropic, Gemini, OpenAI, xAI, Perplexity or OpenRouter."
        ).format(model=self.model)


class AlwaysSearches(Notice, kind="model_call.always_searches"):
    model: str

    def __str__(self) -> str:
        return _("{model} always searches the web, which this call may not do; use another model.").format(
            model=self.model
        )


class OllamaWouldCut(Notice, kind="model_call.ollama_would_cut"):
    def __str__(self) -> str:
        return _("Ollama would drop a part of this prompt; use fewer sources, or raise max_input_tokens.")


class TimedOut(Notice, kind="model_call.timed_out"):
    seconds: float

    def __str__(self) -> str:
        return _("No whole answer came within {seconds} s; retry, or raise seat_timeout_s.").format(
            seconds=f"{self.seconds:g}"
        )


class NotReached(Notice, kind="model_call.not_reached"):
    def __str__(self) -> str:
        return _("The provider could not be reached; check the network and the seat's api_base.")


class NoSecureConnection(Notice, kind="model_call.no_secure_connection"):
    def __str__(self) -> str:
        return _("No secure connection could be made; check api_base, or name your CA in SSL_CERT_FILE.")


class ConnectionDropped(Notice, kind="model_call.connection_dropped"):
    def __str__(self) -> str:
        return _("The connection dropped before the answer ended; retry.")


class StreamClosedEarly(Notice, kind="model_call.stream_closed_early"):
    def __str__(self) -> str:
        return _("The stream closed before the answer ended; retry.")


class EndlessAnswer(Notice, kind="model_call.endless_answer"):
    def __str__(self) -> str:
        return _("The answer would not end; retry, or set max_tokens in the seat's params.")


class NotAnAnswer(Notice, kind="model_call.not_an_answer"):
    def __str__(self) -> str:
        return _("The reply was not a model's answer; check the seat's api_base.")


class NoAnswer(Notice, kind="model_call.no_answer"):
    def __str__(self) -> str:
        return _("The model sent no answer; retry.")


class OnlyReasoning(Notice, kind="model_call.only_reasoning"):
    def __str__(self) -> str:
        return _(
            "The model spent its whole length limit on reasoning; raise max_tokens in the seat's params."
        )


class Declined(Notice, kind="model_call.declined"):
    def __str__(self) -> str:
        return _("The model declined to answer; reword the question or use another seat.")


class NoSignOfSearch(Notice, kind="model_call.no_sign_of_search"):
    def __str__(self) -> str:
        return _("The reply shows no sign of a search; retry, or run this seat without search.")


class EndedInError(Notice, kind="model_call.ended_in_error"):
    reason: str  # The provider's finish reason.

    def __str__(self) -> str:
        return _(
            "The provider stopped before the answer ended, and gave the reason “{reason}”; retry."
        ).format(reason=self.reason)


class SearchNeverEnded(Notice, kind="model_call.search_never_ended"):
    def __str__(self) -> str:
        return _("The model went on searching and never answered; narrow the question, or retry.")


class CannotRestrictSearch(Notice, kind="model_call.cannot_restrict_search"):
    model: str
    option: str

    def __str__(self) -> str:
        return _(
            "{model} would ignore {option} and search the whole web; "
            "remove it from web_search_options, or use another model."
        ).format(model=self.model, option=self.option)


class PackageMissing(Notice, kind="model_call.package_missing"):
    model: str
    package: str

    def __str__(self) -> str:
        return _("{model} needs the Python package {package}; install it beside Roundtable.").format(
            model=self.model, package=self.package
        )


# A provider's error reply: what to do about it, and then the provider's own words.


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
