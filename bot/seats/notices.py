"""Why a model call was not made, or brought no usable answer."""

from bot.core.i18n import N_, _
from bot.core.notice import Notice


class UnknownProvider(Notice, kind="model_call.unknown_provider"):
    model: str
    example: str
    template = N_("No provider is known for {model}; write it as provider/name, such as {example}.")


class ModelRetired(Notice, kind="model_call.model_retired"):
    model: str
    successor: str
    template = N_("The provider has retired {model}; write {successor} instead.")


class RegionNotFound(Notice, kind="model_call.region_not_found"):
    key_variable: str
    base_variable: str
    template = N_(
        "No region that could be reached accepted the key in {key_variable}; "
        "check the key, or put its region's address in {base_variable}."
    )


class _AboutVariable(Notice):
    variable: str  # The name of an environment variable.


WouldSignIn = _AboutVariable.declare(
    "model_call.would_sign_in",
    N_(
        "The seat's api_base would be sent your account's credentials; "
        "if you trust it with them, put that address in {variable}."
    ),
)
KeyNotSet = _AboutVariable.declare("model_call.key_not_set", N_("{variable} is not set; put the key in it."))
KeyMalformed = _AboutVariable.declare(
    "model_call.key_malformed", N_("{variable} holds a character that no key has; paste the key again.")
)
AddressMalformed = _AboutVariable.declare(
    "model_call.address_malformed", N_("Set {variable} to an http:// or https:// address.")
)


class CannotSearch(Notice, kind="model_call.cannot_search"):
    model: str
    template = N_(
        "{model} cannot search the web; "
        "use a model from Anthropic, Gemini, OpenAI, xAI, Perplexity or OpenRouter."
    )


class AlwaysSearches(Notice, kind="model_call.always_searches"):
    model: str
    template = N_("{model} always searches the web, which this call may not do; use another model.")


OllamaWouldCut = Notice.declare(
    "model_call.ollama_would_cut",
    N_("Ollama would drop a part of this prompt; use fewer sources, or raise max_input_tokens."),
)


class TimedOut(Notice, kind="model_call.timed_out"):
    seconds: float

    def __str__(self) -> str:
        return _("No whole answer came within {seconds} s; retry, or raise seat_timeout_s.").format(
            seconds=f"{self.seconds:g}"
        )


NotReached = Notice.declare(
    "model_call.not_reached",
    N_("The provider could not be reached; check the network and the seat's api_base."),
)
NoSecureConnection = Notice.declare(
    "model_call.no_secure_connection",
    N_("No secure connection could be made; check api_base, or name your CA in SSL_CERT_FILE."),
)
ConnectionDropped = Notice.declare(
    "model_call.connection_dropped", N_("The connection dropped before the answer ended; retry.")
)
StreamClosedEarly = Notice.declare(
    "model_call.stream_closed_early", N_("The stream closed before the answer ended; retry.")
)
EndlessAnswer = Notice.declare(
    "model_call.endless_answer",
    N_("The answer would not end; retry, or set max_tokens in the seat's params."),
)
NotAnAnswer = Notice.declare(
    "model_call.not_an_answer", N_("The reply was not a model's answer; check the seat's api_base.")
)
NoAnswer = Notice.declare("model_call.no_answer", N_("The model sent no answer; retry."))
OnlyReasoning = Notice.declare(
    "model_call.only_reasoning",
    N_("The model spent its whole length limit on reasoning; raise max_tokens in the seat's params."),
)
Declined = Notice.declare(
    "model_call.declined", N_("The model declined to answer; reword the question or use another seat.")
)
NoSignOfSearch = Notice.declare(
    "model_call.no_sign_of_search",
    N_("The reply shows no sign of a search; retry, or run this seat without search."),
)


class EndedInError(Notice, kind="model_call.ended_in_error"):
    reason: str  # The provider's finish reason.
    template = N_("The provider stopped before the answer ended, and gave the reason “{reason}”; retry.")


SearchNeverEnded = Notice.declare(
    "model_call.search_never_ended",
    N_("The model went on searching and never answered; narrow the question, or retry."),
)


class CannotRestrictSearch(Notice, kind="model_call.cannot_restrict_search"):
    model: str
    option: str
    template = N_(
        "{model} would ignore {option} and search the whole web; "
        "remove it from web_search_options, or use another model."
    )


class PackageMissing(Notice, kind="model_call.package_missing"):
    model: str
    package: str
    template = N_("{model} needs the Python package {package}; install it beside Roundtable.")


# A provider's error reply: what to do about it, and then the provider's own words.


class ProviderError(Notice):
    """The base of these notices. The template is our reading of the error, so the original stands beside it."""

    model: str
    key_variable: str
    said: str  # The provider's message, on one line and without keys.

    def __str__(self) -> str:
        return _("{advice} The provider said: “{said}”.").format(advice=self._fill_template(), said=self.said)


KeyRejected = ProviderError.declare(
    "provider_error.key_rejected",
    N_("The provider did not accept the key; put one that may use this model in {key_variable}."),
)
KeyWithheld = ProviderError.declare(
    "provider_error.key_withheld",
    N_(
        "The seat has an address of its own, so no key was sent; "
        "name the variable that holds this server's key in api_key_env."
    ),
)
RoleRejected = ProviderError.declare(
    "provider_error.role_rejected",
    N_(
        "The cloud did not accept the bot's credentials; check that they are current, and that its role may use {model}."
    ),
)
NoCredit = ProviderError.declare(
    "provider_error.no_credit",
    N_("The account behind {key_variable} has no credit left; add some or raise its spending limit."),
)
NoSuchModel = ProviderError.declare(
    "provider_error.no_such_model",
    N_("The provider has no model called {model} for this key; check model and api_base."),
)
RateLimited = ProviderError.declare(
    "provider_error.rate_limited", N_("The provider is limiting this key's requests; retry in a few minutes.")
)
GaveUp = ProviderError.declare(
    "provider_error.gave_up", N_("The provider gave up before the model finished; retry.")
)
PromptTooLong = ProviderError.declare(
    "provider_error.prompt_too_long",
    N_("The prompt is more than {model} takes; use fewer sources, or set its max_input_tokens."),
)
ContentBlocked = ProviderError.declare(
    "provider_error.content_blocked",
    N_("The provider's content rules blocked the request; reword it or use another seat."),
)
ServerFault = ProviderError.declare(
    "provider_error.server_fault", N_("The provider had a fault of its own; retry later.")
)
RequestRejected = ProviderError.declare(
    "provider_error.request_rejected", N_("The request was not accepted; check the seat's model and params.")
)
SearchRejected = ProviderError.declare(
    "provider_error.search_rejected",
    N_("The provider would not search with {model}; run this seat without search."),
)
KeyOfAnotherRegion = ProviderError.declare(
    "provider_error.key_of_another_region",
    N_(
        "The provider did not accept the key in {key_variable}. "
        "A key works only in its own region, so check DASHSCOPE_API_BASE too."
    ),
)
LowCredit = ProviderError.declare(
    "provider_error.low_credit",
    N_("The account behind {key_variable} has too little credit for an answer; add some."),
)
NoQuota = ProviderError.declare(
    "provider_error.no_quota",
    N_("The plan behind {key_variable} has no quota for {model}; turn on billing, or use another model."),
)
OverTokensPerMinute = ProviderError.declare(
    "provider_error.over_tokens_per_minute",
    N_(
        "The request has more tokens than this key may use in a minute; "
        "use fewer sources, or raise the account's tier."
    ),
)
DataPolicy = ProviderError.declare(
    "provider_error.data_policy",
    N_("No host of {model} meets the account's privacy settings; change them, or use another model."),
)
RegionBlocked = ProviderError.declare(
    "provider_error.region_blocked",
    N_("The provider does not serve the region that the bot runs in; use another seat."),
)
NeedsPackage = ProviderError.declare(
    "provider_error.needs_package",
    N_("{model} needs a Python package that is not installed; install it beside Roundtable."),
)
