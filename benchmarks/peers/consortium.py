"""Drive llm-consortium: the seats at once, then its arbiter."""

import json
import sys
from pathlib import Path

import click
from workload import HOST, SEATS, report


def configure(api_base: str, key: str, host: dict[str, str]) -> None:
    folder = Path(click.get_app_dir("io.datasette.llm"))  # Under HOME, which is a fresh folder.
    folder.mkdir(parents=True, exist_ok=True)
    models = [
        {"model_id": model, "model_name": model, "api_base": api_base, "api_key_name": "stand-in"}
        for model in [*SEATS, HOST]
    ]
    models[-1] |= host
    (folder / "extra-openai-models.yaml").write_text(json.dumps(models))  # JSON is YAML.
    (folder / "keys.json").write_text(json.dumps({"stand-in": key}))


def main(api_base: str, key: str, runs: int = 0, question: str = "", host: dict | None = None) -> None:
    """Time `runs` questions, or else print the arbiter's whole reply to `question`."""
    configure(api_base, key, host or {})
    from llm_consortium.orchestrator import create_consortium  # Needs its folder on import.

    if question:  # The seats would give the same answers again, so there is one round.
        result = create_consortium(SEATS, arbiter=HOST, max_iterations=1).orchestrate(question)
        print(json.dumps(result["synthesis"]["raw_arbiter_response"]))
        return
    consortium = create_consortium(SEATS, arbiter=HOST)

    def ask(question: str) -> None:
        rounds = consortium.orchestrate(question)["iterations"]
        answers = [reply for each in rounds for reply in each["model_responses"] if reply.get("response")]
        if len(rounds) != 1 or len(answers) != len(SEATS):
            sys.exit(f"Expected one round of {len(SEATS)} answers, got {len(rounds)} with {len(answers)}.")

    report(ask, runs)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
