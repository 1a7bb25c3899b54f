"""A failure is stored as data, and one that format 1 stored as a sentence still opens."""

import json
from pathlib import Path

import pytest

from bot.store.formats import STATE
from bot.table.model_call import Cause, Failure
from tests.support.providers import Reply

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1/roundtable.json"


async def test_a_failure_is_stored_as_a_kind_and_its_values(ask, providers):
    providers.script("gpt-6.2-sol", Reply(status=401))

    failure = await ask("openai/gpt-6.2-sol")

    stored = json.loads(failure.model_dump_json())
    assert (stored["cause"], stored["detail"]["kind"]) == ("bad key", "provider_error.key_rejected")
    assert Failure.model_validate(stored) == failure


@pytest.mark.parametrize(
    ("detail", "shown"), [("Put a key in it.", "bad key: Put a key in it."), ("", "bad key")]
)
def test_a_format_1_failure_keeps_its_words(detail, shown):
    state = json.loads(json.loads(FORMAT_1.read_text())["table"]["state"])
    state["turns"][0] |= {"status": "failed", "failure": {"cause": "bad key", "detail": detail}}

    failure = STATE.decode(json.dumps(state), 1).turns[0].failure

    assert (failure.cause, str(failure)) == (Cause.BAD_KEY, shown)
