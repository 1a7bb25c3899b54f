import asyncio
import re
import subprocess

import pytest
import yaml

from bot.config import ArchiveConfig
from bot.core.errors import SetupError
from bot.record.export import export_all
from bot.record.files import Folder
from bot.settings import Settings
from bot.store.keys import Keys
from bot.store.roundtables import RoundtableStore
from tests.support.hosts import hold_round, seats_reply
from tests.support.models import VIEWS, confirmation
from tests.support.shell import Shell

SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def export(team, out):
    async def export(file_format="record"):
        said = await export_all(
            Settings(redis_url=team.redis_url, ROUNDTABLE_DATA_DIR=team.data_dir),
            ArchiveConfig(),
            out,
            file_format,
        )
        return said, {path.name: path.read_text() for path in sorted(out.iterdir())}

    return export


async def test_every_workspace_is_exported_without_what_is_sealed_held_or_deleted(team, export):
    record = await (await team.ask("Move billing? --auto")).concluded()
    sealed = await team.ask("Hire now? --sealed")
    await sealed.offers("Stop")
    elsewhere, table = RoundtableStore(team.engine.store.redis, Keys("T2")), await team.stored(sealed)
    for id, changes in {
        "other": {"question": "Rent or buy?", "stored_slug": "rent-or-buy"},
        "held": {"question": f"Is {SECRET} good?", "credential": "a token"},
        "deleted": {"question": "Forget this?", "deleted": True},
    }.items():
        await elsewhere.save(table.model_copy(update={"id": id, **changes}), 0)

    said, files = await export()

    by_slug = {name[14:]: text for name, text in files.items()}
    assert sorted(by_slug) == ["hire-now.md", "move-billing.md", "rent-or-buy.md"]
    assert by_slug["move-billing.md"] == record
    assert not any(view in by_slug["hire-now.md"] for view in VIEWS.values())
    assert "Skipped 1 roundtable held back" in said
    assert (await export())[1] == files


async def test_decisions_become_adrs_that_keep_their_numbers(team, export, out, decided):
    out.mkdir()
    (out / "0007-use-python.md").write_text("Written by the team")
    thread = await team.ask("Move billing? --auto")
    await thread.concluded()
    await decided(
        thread, "Stay.\n## Decision Outcome", why="No time.", tests={"Replay a week of writes.": None}
    )
    await export("madr")
    await decided(thread, "Pilot it.")

    _, files = await export("madr")

    assert list(files) == ["0007-use-python.md", "0008-move-billing.md", "0009-move-billing.md"]
    own, first, second = files.values()
    assert own == "Written by the team"
    fronts = [yaml.safe_load(text.split("---\n")[1]) for text in (first, second)]
    assert [front["status"] for front in fronts] == ["superseded by ADR-0009", "accepted"]
    assert fronts[0]["decision-makers"] == ["Ann", "Bob: the #1"]
    assert re.findall("^##+ (.*)", first, re.M) == [
        "Context and Problem Statement",
        "Considered Options",
        "Decision Outcome",
        "Confirmation",
        "More Information",
    ]
    assert "Pilot first, then decide." in second


async def test_an_adr_says_that_its_advice_was_out_of_date_and_misreported_a_seat(team, export, decided):
    seats_reply(team, gpt=lambda request: confirmation(request, unfair=["matters most"]))
    thread = await team.ask("Move billing? --auto")
    await thread.concluded()
    await hold_round(thread, 2)
    await thread.press("Stop")
    await decided(thread, "Stay.")

    _, files = await export("madr")

    caveat = "This synthesis was written before the latest answers. @GPT says that the Host misreported it."
    assert caveat in files["0001-move-billing.md"]


async def test_a_name_that_is_taken_gets_a_number_within_the_slugs_length(team, out):
    table = await team.stored(await team.ask(f"{'a' * 50}?"))
    out.mkdir()
    (out / table.record_name).write_text("Someone's own notes")

    path = Folder(out, team.data_dir).write_record(table, "The record")

    assert path.name[14:] == f"{'a' * 38}-2.md"
    assert (out / table.record_name).read_text() == "Someone's own notes"


async def test_a_folder_that_cannot_be_written_is_named(export, out):
    out.write_text("A file")
    with pytest.raises(SetupError, match="it is a file"):
        await export("madr")


async def test_a_private_conversation_is_exported_but_not_into_a_git_repository(team, export, out):
    await (await team.ask("Move billing? --auto")).concluded()
    direct = team.slack.add_dm(team.ann, bot=True)
    await (await team.ask("Should I resign? --auto", channel=direct)).concluded()
    assert len((await export())[1]) == 2

    for path in out.iterdir():
        path.unlink()
    await asyncio.to_thread(subprocess.run, ["git", "init", "-q", out.parent], check=True)
    said, files = await export()

    assert [name[14:] for name in files] == ["move-billing.md"]
    assert "Skipped 1 roundtable as private" in said


@pytest.mark.parametrize("file_format", ["record", "madr", "json"])
async def test_a_file_is_copied_before_it_is_rewritten_only_if_someone_edited_it(
    team, export, out, decided, file_format
):
    thread = await team.ask("Move billing? --auto")
    await thread.concluded()
    await decided(thread, "Pilot it.")
    await export(file_format)
    await decided(thread, "Pilot it in May.")
    said, files = await export(file_format)
    assert "first copied" not in said and all(name.endswith((".md", ".json")) for name in files)

    name, text = next(iter(files.items()))
    (out / name).write_text(f"{text}Legal has agreed.\n")
    said, files = await export(file_format)

    assert (files[name], files[f"{name}.1.bak"]) == (text, f"{text}Legal has agreed.\n")
    assert f"{name}.1.bak" in said


@pytest.mark.parametrize("has_token", [True, False])
async def test_a_channel_that_has_turned_private_is_not_exported_into_git(team, tmp_path, has_token):
    board = team.slack.add_channel("board", members=[team.ann], bot=True)
    await (await team.ask("Move billing? --auto")).concluded()
    await (await team.ask("Sell the company? --auto", channel=board)).concluded()
    board.kind = "private_channel"
    shell = Shell(tmp_path, team.providers)
    shell.environ["REDIS_URL"] = team.redis_url
    if has_token:
        shell.environ |= {"SLACK_BOT_TOKEN": team.slack.bot_token, "SLACK_API_URL": team.slack.api_url}
    else:
        await team.engine.surface.directory.channel(board.id, fresh=True)
    await asyncio.to_thread(subprocess.run, ["git", "init", "-q", tmp_path], check=True)

    result = await shell.run("export", "--out", "records")

    assert [path.name[14:] for path in (tmp_path / "records").iterdir()] == ["move-billing.md"]
    assert "Skipped 1 roundtable as private" in result.out and "roundtable.toml" in result.err
