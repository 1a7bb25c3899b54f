"""`roundtable setup`: ask for each key and token, check it at once, and save it in `.env`."""

import asyncio
import os
import sys
from collections.abc import Callable, Coroutine, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import typer
from rich.console import Console

from bot.config import Config, ModelConfig
from bot.doctor import checks
from bot.doctor.checks import CheckResult, failure, has_failure, ok
from bot.manifest import create_app_link
from bot.seats.catalog import first_set, providers
from bot.seats.litellm_adapter import OLLAMA
from bot.seats.ollama import local_models
from bot.settings import ENV_FILE, Settings, is_url, load_settings, pasted_value, save_variable
from bot.startup import config_for, files_read

Checking = Coroutine[Any, Any, list[CheckResult]]
Check = Callable[[Mapping[str, str]], Checking]

SANDBOXES = "https://api.slack.com/developer-program"

# How Slack's tokens start. With this, a secret that is pasted at the wrong question is sent to nobody.
_SLACK_PREFIXES = {"SLACK_APP_TOKEN": ("xapp-",), "SLACK_BOT_TOKEN": ("xoxb-", "xoxe.")}

# The same for the providers whose keys start in a way of their own.
_KEY_PREFIXES = {
    "anthropic": "sk-ant-",
    "openai": "sk-proj-",
    "openrouter": "sk-or-",
    "gemini": "AIza",
    "xai": "xai-",
    "groq": "gsk_",
    "perplexity": "pplx-",
}


def set_up() -> bool:
    """True if `doctor` then finds nothing to mend."""
    from_shell = frozenset(name for name, value in os.environ.items() if value.strip())
    settings = load_settings()
    config, interview = config_for(settings), _Interview(settings.config_dir, from_shell)
    print(files_read(settings))
    print(f"Each answer that passes its check is saved in {(settings.config_dir / ENV_FILE).absolute()}.")
    print("What you paste is not shown. Press Enter to skip a question, or to keep what is set.")
    _ask_for_models(interview)
    _ask_for_named_variables(interview, config)
    _ask_for_slack(interview)
    has_slack = any(os.environ.get(variable) for variable in _SLACK_PREFIXES)
    print("\nChecking the whole set-up.")
    if is_well := asyncio.run(checks.examine(with_slack=has_slack)):
        print("Next, run `roundtable serve`." if has_slack else 'Next, try `roundtable ask "YOUR QUESTION"`.')
    return is_well


class _Interview:
    def __init__(self, folder: Path, from_shell: frozenset[str]) -> None:
        self._folder, self._from_shell = folder, from_shell
        self._console = Console(soft_wrap=True, highlight=False)

    def ask(self, variable: str, check: Check, *, is_secret: bool = True) -> None:
        """Ask until a value passes its check, or the person skips it."""
        question = f"{variable} (already set)" if os.environ.get(variable) else variable
        while value := pasted_value(variable, _typed(question, is_secret=is_secret)):
            results = slips(variable, value, os.environ) or asyncio.run(
                check({**os.environ, variable: value})
            )
            self._console.print(*(result.line for result in results), sep="\n")
            if not has_failure(results):
                self._save(variable, value)
                return
            print("It was not saved. Try again, or press Enter to skip it.")

    def _save(self, variable: str, value: str) -> None:
        save_variable(self._folder, variable, value)
        if variable in self._from_shell and os.environ[variable] != value:
            print(f"Your shell sets another {variable}, which wins over the file. Remove it there.")
        os.environ[variable] = value


def _typed(question: str, *, is_secret: bool = False) -> str:
    hidden = is_secret and sys.stdin.isatty()
    return str(typer.prompt(question, default="", show_default=False, hide_input=hidden)).strip()


def slips(variable: str, value: str, environ: Mapping[str, str]) -> list[CheckResult]:
    """Why a value is plainly not what was asked for."""
    if (prefixes := _SLACK_PREFIXES.get(variable)) and not value.startswith(prefixes):
        return [failure("Token", f"{variable} starts with {prefixes[0]}, and this does not.")]
    if not prefixes and value.startswith(("xapp-", "xox")):
        return [failure("Token", f"That is one of Slack's tokens, and not {variable}.")]
    owner = next((name for name, prefix in _KEY_PREFIXES.items() if value.startswith(prefix)), None)
    for name, provider in providers().items():
        is_at_home = not first_set(provider.bases, environ)  # A gateway may take any provider's key.
        if variable in provider.keys and is_at_home and owner not in (None, name):
            return [failure("Key", f"That is a key for {owner}, so it was not sent to {name}.")]
    return []


def _ask_for_models(interview: _Interview) -> None:
    keyed = {name: provider for name, provider in providers().items() if provider.defaults}
    print(
        "\nA roundtable needs two model families. OpenRouter or Ollama gives several, and each other provider one."
    )
    print("A key is checked with one short call, which its provider charges for.")
    if present := [name for name, provider in keyed.items() if first_set(provider.keys, os.environ)]:
        print(f"You have keys for: {', '.join(present)}.")
    names = f"Providers: {', '.join(sorted([*keyed, 'ollama']))}."
    print(names)
    while name := _typed("Provider to add, or Enter to go on").lower():
        if name == "ollama":
            print("Give the server's address, such as http://localhost:11434.")
            interview.ask(providers()[OLLAMA].bases[0], _ollama, is_secret=False)
        elif provider := keyed.get(name):
            model = ModelConfig(model=f"{name}/{provider.defaults[0]}")
            interview.ask(provider.keys[0], partial(checks.one_model, model))
        else:  # It may be a key, so it is not repeated.
            print(f"Type a provider's name first. {names}")


async def _ollama(environ: Mapping[str, str]) -> list[CheckResult]:
    if not is_url(environ[providers()[OLLAMA].bases[0]], "http", "https"):
        return [failure("Ollama", "Its address starts with http:// or https://.")]
    notes: list[str] = []
    if models := await local_models(environ, notes):
        return [ok("Ollama", ", ".join(model.partition("/")[2] for model in models))]
    return [failure("Ollama", text) for text in notes]


def _ask_for_named_variables(interview: _Interview, config: Config) -> None:
    """The keys and tokens that the config file names."""
    models = filter(None, [config.host, *config.seats])
    named: dict[str, Check] = {
        each.api_key_env: partial(checks.one_model, each)
        for each in models
        if each.api_key_env and each.model
    }
    named |= {each.token_env: partial(checks.connector, each) for each in config.sources.connectors}
    if named:
        print("\nYour config file names these keys and tokens.")
    for variable, check in named.items():
        interview.ask(variable, check)


def _ask_for_slack(interview: _Interview) -> None:
    def ask(variable: str, check: Callable[[Settings], Checking]) -> None:
        interview.ask(variable, lambda environ: check(Settings.model_validate({variable: environ[variable]})))

    print("\nSlack is optional: `roundtable ask` and `roundtable sandbox` work without it.")
    if not os.environ.get("SLACK_BOT_TOKEN"):
        print(f"The cheapest way to try a real workspace is a free developer sandbox: {SANDBOXES}")
        print(f"Create the app with this link:\n{create_app_link()}\n")
    print("Under Basic Information > App-Level Tokens, generate a token with the scope connections:write.")
    ask("SLACK_APP_TOKEN", checks.events)
    print("Under Install App, install the app, and copy the Bot User OAuth Token.")
    ask("SLACK_BOT_TOKEN", checks.bot_token)
    if os.environ.get("SLACK_BOT_TOKEN") and not os.environ.get("SLACK_APP_TOKEN"):
        print(
            "With no app-level token, Slack calls over HTTP. Copy the Signing Secret under Basic Information."
        )
        ask("SLACK_SIGNING_SECRET", checks.events)
