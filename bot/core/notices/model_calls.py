"""Why a model call was not made, or brought no usable answer."""

from bot.core.i18n import _
from bot.core.notices import Notice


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
