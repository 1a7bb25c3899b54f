"""Drive llm-consortium: the seats at once, then its arbiter."""

import json
import sys
from pathlib import Path

import click
from workload import HOST, SEATS, report


def configure(api_base: str, key: str) -> None:
    folder = Path(click.get_app_dir("io.datasette.llm"))  # Under HOME, which is a fresh folder.
    folder.mkdir(parents=True)
    models = [
        {"model_id": model, "model_name": model, "api_base": api_base, "api_key_name": "stand-in"}
        for model in [*SEATS, HOST]
    ]
    (folder / "extra-openai-models.yaml").write_text(json.dumps(models))  # JSON is YAML.
    (folder / "keys.json").write_text(json.dumps({"stand-in": key}))


def main(api_base: str, key: str, runs: str) -> None:
    configure(api_base, key)
    from llm_consortium.orchestrator import create_consortium  # Needs its folder on import.

    consortium = create_consortium(SEATS, arbiter=HOST)

    def ask(question: str) -> None:
        rounds = consortium.orchestrate(question)["iterations"]
        answers = [reply for each in rounds for reply in each["model_responses"] if reply.get("response")]
        if len(rounds) != 1 or len(answers) != len(SEATS):
            sys.exit(f"Expected one round of {len(SEATS)} answers, got {len(rounds)} with {len(answers)}.")

    report(ask, int(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
