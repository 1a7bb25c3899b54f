"""Runs cases whose points are known through the configured seats and Host, and scores the results by code."""

import argparse
import asyncio
import json
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from benchmarks.evaluation.cases import SETS, Case, load
from benchmarks.evaluation.scoring import MEASURES, Score, score_kept, score_review, score_revision
from benchmarks.live_models import MODELS, ROOT, host_config, live_models, seat_configs
from benchmarks.peers import consortium_synthesis
from benchmarks.table import table
from bot.config import ModelConfig
from bot.core.errors import SetupError
from bot.seats import build_roster
from bot.settings import load_settings
from bot.startup import config_for
from tests.support.models import confirmation, is_confirmation
from tests.support.providers import ProviderStandIn
from tests.support.replicas import toml

WRITTEN_SEATS = ("Alder", "Birch", "Cedar")
KEY_VARIABLE = "WRITTEN_ANSWERS_KEY"
PATIENCE_S = 1800
PEER = "llm-consortium"


@dataclass(frozen=True)
class Models:
    """The seats and the Host as a config file has them, and the variables that hold their keys."""

    seats: list[dict]
    host: dict
    environ: dict[str, str]


async def configured_models() -> Models:
    def as_written(model: ModelConfig) -> dict:
        return model.model_dump(mode="json", exclude_defaults=True)

    roster = await build_roster(config_for(load_settings()), os.environ)
    if not (seats := [seat for seat in roster.seats if seat.route == "api" and not seat.search]):
        raise SetupError("No model is set up. Set a provider's key, or use two small models with --local.")
    host = as_written(roster.host or seats[0])
    host = {name: value for name, value in host.items() if name in ModelConfig.model_fields}
    # The cases must stay out of the team's own Redis.
    environ = {
        name: value for name, value in os.environ.items() if not name.startswith(("REDIS_", "ROUNDTABLE_"))
    }
    return Models([*map(as_written, seats)], host, environ)


def local_models(origin: str) -> Models:
    return Models(seat_configs(origin), host_config(origin), {"PATH": os.environ["PATH"]})


async def ask(folder: Path, models: Models, *arguments: str) -> dict:
    """One run of `roundtable ask`, with a config and a store of its own in this folder."""
    config = {"seats": models.seats, "host": models.host, "limits": {"seat_timeout_s": PATIENCE_S}}
    (folder / "roundtable.toml").write_text(
        "".join(f"{name} = {toml(each)}\n" for name, each in config.items())
    )
    places = {"ROUNDTABLE_CONFIG_DIR": folder, "ROUNDTABLE_DATA_DIR": folder / "data", "PYTHONPATH": ROOT}
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "bot", "ask", "--json", "--accept-sources", *arguments),
        cwd=folder,
        env=models.environ | {name: str(path) for name, path in places.items()},
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    output, errors = await process.communicate()
    result = json.loads(output or "{}")
    if not result.get("answers"):
        raise SetupError(f"The roundtable did not run: {result.get('error') or errors.decode()}")
    return result


async def run_case(case: Case, models: Models, *, is_written: bool, revise: bool) -> tuple[Score, dict]:
    """With `is_written`, the first answers are the case's own, and the Host's model checks the revision."""
    arguments = ["--auto", *(["--file", "proposal.md"] if case.document else [])]
    for flag, names in (("--options", case.options), ("--criteria", case.criteria)):
        arguments += [flag, ",".join(names)] if names else []
    async with ProviderStandIn() as stand_in:
        first, later = _with_written_answers(case, models, stand_in) if is_written else (models, models)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "proposal.md").write_text(case.document, encoding="utf-8")
            result = await ask(folder, first, *arguments, case.question)
            score = score_review(case, result, is_written=is_written)
            if case.revision and revise:
                (folder / "proposal.md").write_text(case.revision, encoding="utf-8")
                result = await ask(folder, later, "--resume", result["id"], "--revision", "proposal.md")
                score += score_revision(case, result)
    return score, result


def _with_written_answers(case: Case, models: Models, stand_in: ProviderStandIn) -> tuple[Models, Models]:
    """Seats that give the written answers and confirm everything, and the same seats played by the Host's model."""
    answers = {label: answer.text for label, answer in zip(WRITTEN_SEATS, case.answers, strict=True)}
    stand_in.respond = lambda request: (
        confirmation(request) if is_confirmation(request) else answers[request.model]
    )
    server = {"api_base": stand_in.base("openai"), "api_key_env": KEY_VARIABLE}
    written = [{"label": label, "family": label, "model": f"openai/{label}", **server} for label in answers]
    played = [models.host | {"label": label, "family": label} for label in answers]
    environ = models.environ | {KEY_VARIABLE: stand_in.key}
    return Models(written, models.host, environ), Models(played, models.host, environ)


async def run_peer(case: Case, origin: str) -> tuple[Score, str]:
    """The peer gets the same question, document, written answers and Host. Its whole reply counts as shown."""
    answers = [answer.text for answer in case.answers]
    question = f"{case.question}\n\n{case.document}".strip()
    reply = await consortium_synthesis(question, answers, f"{origin}/v1", MODELS["SmolLM"].name)
    return score_kept(case, answers, reply), reply


async def evaluate(options: argparse.Namespace, origin: str | None) -> None:
    models = local_models(origin) if origin else await configured_models()
    cases = [case for folder in options.sets for case in load(folder)]
    cases = [case for case in cases if not options.cases or case.name.startswith(tuple(options.cases))]
    ends = time.monotonic() + options.minutes * 60
    options.out.mkdir(parents=True, exist_ok=True)
    total, finished = Score(), 0
    for case in cases:
        started = time.monotonic()
        if started > ends:
            break
        if options.peer:
            score, result = await run_peer(case, origin)
        else:
            score, result = await run_case(case, models, is_written=options.written, revise=options.revise)
        kept = options.out / f"{case.name}{'-peer' if options.peer else ''}.json"
        kept.write_text(json.dumps(result, indent=1, ensure_ascii=False), encoding="utf-8")
        figures = "; ".join(f"{name}: {score.figure(name)}" for name in MEASURES if score.tried[name])
        print(f"{case.name} ({time.monotonic() - started:.0f} s). {figures}", flush=True)
        total, finished = total + score, finished + 1
    print(
        f"\n{finished} of {len(cases)} cases, with {models.host['model']} as Host. The results are in {options.out}\n"
    )
    rows = ([name, total.figure(name)] for name in MEASURES if total.tried[name])
    print(table(["Measure", PEER if options.peer else "Roundtable"], rows))


def main() -> None:
    parser = argparse.ArgumentParser(prog="make eval", description=__doc__)
    parser.add_argument("cases", nargs="*", help="run only the cases whose names start so, such as 03")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--local", action="store_true", help="use the two small models of make live")
    parser.add_argument("--written", action="store_true", help="give the Host each case's written answers")
    parser.add_argument("--no-revision", dest="revise", action="store_false", help="check no revisions")
    parser.add_argument("--peer", action="store_true", help=f"run {PEER} instead, on the written answers")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="start no case after this long")
    parser.add_argument("--out", type=Path, default=ROOT / ".tools" / "eval", help="where the results go")
    options = parser.parse_args()
    if options.peer and not options.local:
        parser.error("--peer needs --local, because a peer is given no real key")
    with ExitStack() as stack:
        try:
            asyncio.run(evaluate(options, stack.enter_context(live_models()) if options.local else None))
        except SetupError as error:
            raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
