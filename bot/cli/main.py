"""The entry point, and the commands with their options."""

import gc
import os
import sys
import unicodedata
from collections.abc import Coroutine
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn, TypeVar

import typer
from typer import Argument, Option
from typer.core import TyperCommand

from bot.core.errors import Refusal, SetupError

if TYPE_CHECKING:
    from bot.config import Config
    from bot.settings import Settings

T = TypeVar("T")

SEAT_TOKEN = "ROUNDTABLE_SEAT_TOKEN"
# Python collects garbage after 700 new objects, which slows the imports, and every request under load.
YOUNG_OBJECTS = 50_000

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # They print local variables, which may hold keys.
    context_settings={"max_content_width": 100},
)


def main() -> None:
    """An error that is meant for a person is shown without a traceback."""
    gc.set_threshold(YOUNG_OBJECTS)
    try:
        app(prog_name="roundtable")
    except (Refusal, SetupError) as error:
        from bot.text.typed import printable

        sys.exit(printable(str(error)))
    finally:
        gc.freeze()  # Otherwise Python takes tenths of a second to free memory that the system takes back anyway.


class Format(StrEnum):
    RECORD = "record"
    MADR = "madr"
    JSON = "json"


class JsonCommand(TyperCommand):
    """A command that, given `--json`, also reports a wrong command line as JSON."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        wants_json = "--json" in args
        try:
            return super().parse_args(ctx, args)
        except Exception as error:
            if wants_json and hasattr(error, "format_message"):  # Typer's usage errors have no public class.
                from bot.terminal.json_report import AskReport, Report, print_json

                report = Report() if self.name == "search" else AskReport()
                report.fail("usage", error.format_message())
                print_json(report.result)
            raise


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"roundtable {version('roundtable')}")
        raise typer.Exit


@app.callback()
def roundtable(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Have several model families review a decision, and keep every objection.

    Start with `roundtable sandbox`, which needs no keys, or with `roundtable setup`.
    """


@app.command()
def setup() -> None:
    """Ask for each key and token, check it, and save it in .env."""
    from bot.doctor.setup import set_up

    _log_errors_only()
    sys.exit(0 if set_up() else 1)


@app.command()
def serve() -> None:
    """Run the Slack app, with a worker inside."""
    settings, config = _load(logs=True)
    from bot import service

    _run(service.serve(settings, config, os.environ))


@app.command()
def worker() -> None:
    """Run one more worker."""
    settings, config = _load(logs=True)
    from bot import service

    _run(service.work(settings, config, os.environ))


@app.command()
def sandbox() -> None:
    """Try the app in a browser, with no Slack."""
    settings, config = _load()
    from bot.sandbox import run

    _run(run.sandbox(settings, config, os.environ))


@app.command(
    cls=JsonCommand, context_settings={"ignore_unknown_options": True, "token_normalize_func": str.lower}
)
def ask(
    ctx: typer.Context,
    words: Annotated[list[str] | None, Argument(metavar="QUESTION", help="What to ask.")] = None,
    file: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Give the seats this file; - is standard input. Repeat it for more."),
    ] = None,
    context: Annotated[str, Option(metavar="TEXT", help="Facts that every seat should know.")] = "",
    options: Annotated[
        list[str] | None,
        Option(metavar="LIST", help='Each seat chooses one of these 2 to 8, as in "Celery,Huey".'),
    ] = None,
    criteria: Annotated[
        list[str] | None, Option(metavar="LIST", help="Compare the options by these, up to 6.")
    ] = None,
    require: Annotated[
        str | None, Option(metavar="OPTION", help="Exit with 3 unless every seat chose this option.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where the record goes. Default: the data directory.")
    ] = None,
    resume: Annotated[str | None, Option(metavar="ID", help="Go on with an earlier roundtable.")] = None,
    revision: Annotated[
        str | None,
        Option(metavar="PATH", help="With --resume: check this new version, which may be a link or -."),
    ] = None,
    replaces: Annotated[
        str | None, Option(metavar="NAME", help="With --revision: which of several sources it replaces.")
    ] = None,
    accept_sources: Annotated[
        bool, Option("--accept-sources", help="Go on though a source was cut or could not be read.")
    ] = False,
    search: Annotated[
        bool | None,
        Option("--allow-search/--no-search", help="If asked: let a search seat search, or disable it."),
    ] = None,
    allow_credential: Annotated[
        bool, Option("--allow-credential", help="Send text that only looks like a credential.")
    ] = False,
    allow_unchecked: Annotated[
        bool, Option("--allow-unchecked", help="Send pictures that could not be checked for secrets.")
    ] = False,
    ask_anyway: Annotated[
        bool, Option("--ask-anyway", help="Ask a question that looks like a mistyped command.")
    ] = False,
    reveal: Annotated[bool, Option("--reveal", help="Reveal sealed answers once they are in.")] = False,
    retry: Annotated[bool, Option("--retry", help="With --resume: run what failed once more.")] = False,
    as_json: Annotated[
        bool, Option("--json", help="Print only the result, as JSON, also on failure.")
    ] = False,
) -> None:
    """Hold a roundtable in the terminal.

    A QUESTION of - is read from standard input. Otherwise, what is piped in becomes a source.
    `ask seats` shows the seats, and `ask list` the roundtables that can be resumed. Piped, it runs
    as --auto. The record's path is printed last.

    \b
    The slash command's flags go before or after the question:
      --seats a,b        Only these seats
      --search a,b       These seats search the web
      --participants N   A role panel of 2 to 5
      --roles            A role panel of 3
      --auto             No steering: go straight to the synthesis
      --lang X           Reply in this language
      --pictures         Also send the pictures inside PDFs, Word files and slides
      --sealed           State your position before you see the answers
    """
    from bot.cli.arguments import decoded, names_seats, piped_source, read_command, with_lists
    from bot.options.names import required_option
    from bot.terminal.json_report import AskReport, printing_json
    from bot.text.languages import detecting_meanwhile

    report = AskReport()

    def fail(problem: str) -> NoReturn:
        report.fail("usage", problem)
        ctx.fail(problem)

    with printing_json(report) if as_json else nullcontext():
        loaded = _load() if names_seats(words or []) else None
        labels = _seat_labels(loaded[1]) if loaded else []
        try:
            command = read_command(words or [], resuming=resume is not None, labels=labels, anyway=ask_anyway)
            command = with_lists(command, options or [], criteria or [])
            if require is not None and resume is None:
                required_option(command.flags.options, decoded(require))
        except Refusal as hint:
            fail(str(hint).replace("/roundtable", "roundtable ask").partition("\nAlso:")[0])
        if command.subcommand and as_json:
            fail(f"--json goes with a question or --resume, and not with {command.subcommand}.")
        if command.subcommand == "help":
            print(ctx.get_help())
            return
        if resume is not None and (file or context):
            fail("--resume takes no --file or --context. Add a source from the menu instead.")
        if resume is not None and (options or criteria):
            fail("--resume goes on with the options and criteria that the roundtable has.")
        if (revision is not None and resume is None) or (replaces is not None and revision is None):
            fail("A revision is checked with: --resume ID --revision PATH [--replaces NAME]")
        settings, config = loaded or _load()
        with detecting_meanwhile(command.question):
            from bot.revisions.terminal import new_version
            from bot.sources.models import PIPED
            from bot.terminal import run
            from bot.terminal.session import Order
            from bot.terminal.sources import local_file, piped_file

        paths = file or []
        files = [local_file(path) for path in paths if path != Path(PIPED)]
        piped = piped_source(was_asked_for=Path(PIPED) in paths) if command.question else b""
        if piped:
            files.append(piped_file())
        if revision == PIPED:
            piped = piped_source(was_asked_for=True)
        order = Order(
            revision=None if revision is None else new_version(revision, replaces and decoded(replaces)),
            command=command,
            files=files,
            piped=piped,
            context=decoded(context),
            out=out,
            resume=resume,
            as_json=as_json,
            require=None if require is None else decoded(require),
            accept_sources=accept_sources,
            search=search,
            allow_credential=allow_credential,
            allow_unchecked=allow_unchecked,
            reveal=reveal,
            retry=retry,
        )
        sys.exit(_run(run.ask(settings, config, os.environ, order, report)))


@app.command()
def mcp() -> None:
    """Serve a coding agent over MCP's stdio, with no Slack."""
    settings, config = _load(use_working_folder=False)  # An agent starts it in any folder.
    from bot.terminal.mcp_server import serve_agent

    _run(serve_agent(settings, config, os.environ))


@app.command()
def doctor(
    channel: Annotated[
        str | None,
        Option(
            metavar="ID",
            help="Instead, run a scripted roundtable in this channel, at no cost, and remove it.",
        ),
    ] = None,
) -> None:
    """Check Slack, Redis and every model, and say what to fix."""
    from bot.doctor.channel import examine_channel
    from bot.doctor.checks import examine

    _log_errors_only()
    sys.exit(0 if _run(examine() if channel is None else examine_channel(channel)) else 1)


@app.command()
def participant(
    ctx: typer.Context,
    url: Annotated[str, Option("--url", metavar="URL", help="The server's mailbox, which ends in /mcp.")],
    seat: Annotated[str, Option(metavar="LABEL", help="The guest seat to fill.")],
    command: Annotated[
        list[str] | None, Argument(metavar="COMMAND", help="After --, the command to run.")
    ] = None,
    model: Annotated[str | None, Option(metavar="M", help="Answer with this LiteLLM model.")] = None,
    api_base: Annotated[str | None, Option(metavar="URL", help="Where that model is served.")] = None,
    api_key_env: Annotated[
        str | None, Option(metavar="NAME", help="The variable that holds that server's key.")
    ] = None,
    timeout: Annotated[float, Option(metavar="S", min=0.1, help="Seconds that one turn may take.")] = 280,
) -> None:
    """Fill a guest seat with a model or a command.

    A COMMAND gets each prompt on standard input, without a shell. The seat's token is read from
    ROUNDTABLE_SEAT_TOKEN.
    """
    if bool(model) == bool(command):
        ctx.fail("Give either --model M, or -- and a command.")
    if not model and (api_base or api_key_env):
        ctx.fail(f"{'--api-base' if api_base else '--api-key-env'} goes with --model.")
    from bot.config import Config
    from bot.settings import load_settings
    from bot.startup import borrow_keys, files_read

    settings = load_settings()  # This call also loads `.env`.
    borrowed = borrow_keys(settings, Config()) if model and not api_key_env else []
    print(files_read(settings, borrowed, with_config=False), file=sys.stderr)
    if not (token := os.environ.get(SEAT_TOKEN, "").strip()):
        raise SetupError(f"{SEAT_TOKEN} is not set. Put the seat's token in it: the server has the same one.")
    from bot.guests.participant import participate

    _log_errors_only()
    _run(
        participate(
            url=url,
            seat=unicodedata.normalize("NFC", seat),
            token=token,
            model=model,
            api_base=api_base,
            api_key_env=api_key_env,
            command=command or [],
            timeout_s=timeout,
            environ=os.environ,
        )
    )


@app.command()
def export(
    out: Annotated[Path, Option(metavar="DIR", help="Where the files go.")],
    format: Annotated[
        Format,
        Option(
            metavar="NAME",
            case_sensitive=False,
            help="`record`, `madr` for decisions as ADRs, or `json` for results.",
        ),
    ] = Format.RECORD,
) -> None:
    """Write the stored roundtables as files."""
    from bot.record.export import export_all, is_in_git
    from bot.startup import config_for

    settings = _store_settings(with_config=True)
    config = config_for(settings)
    if settings.slack_bot_token and is_in_git(out):
        from bot.slack.workspace import note_private_channels

        _run(note_private_channels(settings, config))
    print(_run(export_all(settings, config.archive, out, format)))


@app.command(cls=JsonCommand)
def search(
    words: Annotated[list[str], Argument(metavar="WORDS", help="What to look for.")],
    channel: Annotated[str | None, Option(metavar="ID", help="Search only this Slack channel.")] = None,
    limit: Annotated[int, Option(metavar="N", min=1, help="How many results to show.")] = 10,
    as_json: Annotated[bool, Option("--json", help="Print the results, or the error, as JSON.")] = False,
) -> None:
    """Search the stored roundtables, best first.

    For a phrase, the quotes must get past the shell: '"error budget"'.
    """
    from bot.cli.arguments import decoded
    from bot.decisions.search_command import as_result, as_text, find
    from bot.terminal.json_report import Report, printing_json

    report = Report()
    with printing_json(report) if as_json else nullcontext():
        found = _run(find(_store_settings(), decoded(" ".join(words)), channel_id=channel, limit=limit))
        if as_json:
            report.found = as_result(found)
        else:
            print(as_text(found))


@app.command("import")
def import_(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that holds the ADRs.")],
    channel: Annotated[str, Option(metavar="ID", help="The Slack channel whose log gets them.")],
) -> None:
    """Bring existing ADRs into a channel's decision log.

    It reads MADR, Nygard's form and plain markdown, posts nothing, and can be run again.
    """
    from bot.decisions.slack_import import import_adrs

    print(_run(import_adrs(_store_settings(), folder, channel)))


def _seat_labels(config: "Config") -> list[str]:
    from bot.seats import build_roster

    return [seat.label for seat in _run(build_roster(config, os.environ)).seats]


def _load(*, use_working_folder: bool = True, logs: bool = False) -> "tuple[Settings, Config]":
    """Read the settings and the config, and name their files: in the log of a service, or else in plain words."""
    from bot.settings import load_settings
    from bot.startup import borrow_keys, config_for, files_read, redis_passed_over
    from bot.telemetry import log, start_logging

    settings = load_settings(use_working_folder=use_working_folder)
    config = config_for(settings)
    files = files_read(settings, borrow_keys(settings, config))
    if logs:
        start_logging()
        log.info("settings", files=files)
        if warning := redis_passed_over(settings):
            log.warning("settings", problem=warning)
    else:
        _log_errors_only()
        print(files, file=sys.stderr)
    return settings, config


def _store_settings(*, with_config: bool = False) -> "Settings":
    """Read the settings for a command that calls no model, and name their files."""
    from bot.settings import load_settings
    from bot.startup import files_read, redis_passed_over

    _log_errors_only()
    settings = load_settings()
    print(files_read(settings, with_config=with_config), file=sys.stderr)
    if warning := redis_passed_over(settings):
        print(warning, file=sys.stderr)
    return settings


def _log_errors_only() -> None:
    import logging

    from bot.telemetry import start_logging

    start_logging(logging.ERROR)


def _run(work: Coroutine[Any, Any, T]) -> T:
    import asyncio

    return asyncio.run(work)
