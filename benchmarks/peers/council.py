"""Drive llm-council-core: the seats at once, their rankings of each other, then its chairman."""

import asyncio
import json
import os
import sys
from pathlib import Path

from workload import HOST, SEATS, report


def configure(url: str, key: str) -> None:
    path = Path.home() / "llm_council.yaml"
    gateways = {"default": "openrouter", "providers": {"openrouter": {"enabled": True, "base_url": url}}}
    path.write_text(json.dumps({"council": {"gateways": gateways}}))  # JSON is YAML.
    os.environ.update(
        LLM_COUNCIL_CONFIG=str(path),
        LLM_COUNCIL_MODELS=",".join(SEATS),
        LLM_COUNCIL_CHAIRMAN=HOST,
        LLM_COUNCIL_OFFLINE="true",
        LLM_COUNCIL_TELEMETRY="off",
        OPENROUTER_API_KEY=key,
    )


def main(api_base: str, key: str, runs: int) -> None:
    url = f"{api_base}/chat/completions"
    configure(url, key)
    # These read the configuration on import.
    from llm_council.council import run_full_council
    from llm_council.gateway.resolver import resolve_endpoint
    from llm_council.gateway_adapter import USE_GATEWAY_LAYER
    from llm_council.unified_config import get_config

    # It passes over a configuration that it dislikes in silence, and would then call the real OpenRouter.
    if resolve_endpoint()[0] != url or USE_GATEWAY_LAYER or get_config().telemetry.enabled:
        sys.exit("The configuration was not taken up, so no call was made.")

    with asyncio.Runner() as runner:

        def ask(question: str) -> None:
            answers, rankings, synthesis, _ = runner.run(run_full_council(question))
            ranked = [ranking for ranking in rankings if ranking["parsed_ranking"].get("ranking")]
            if not len(answers) == len(ranked) == len(SEATS) or "error_status" in synthesis:
                sys.exit(f"Incomplete: {len(answers)} answers, {len(ranked)} rankings, then {synthesis}.")

        report(ask, runs)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
