"""Reading a folder of ADRs, and storing them without doubles."""

import shutil
from datetime import date
from pathlib import Path

import pytest
from redis.asyncio import Redis

from bot.archive.adr_import.dates import date_in
from bot.archive.adr_import.folder import read_folder
from bot.archive.adr_import.importer import store_adrs
from bot.archive.adr_import.parse import parse_adr
from bot.core.domain.models import Channel
from bot.core.errors import SetupError
from bot.store.keys import Keys
from bot.store.roundtables import RoundtableStore

SAMPLES = Path(__file__).parents[1] / "fixtures/adr"
NYGARD = (SAMPLES / "0001-use-postgres.md").read_text()


def test_nygard_madr_and_plain_markdown_are_read():
    nygard, madr, plain = read_folder(SAMPLES).adrs
    assert (nygard.adr.title, nygard.day) == ("Use Postgres for billing", date(2021, 3, 4))
    assert nygard.adr.decision == "We will keep billing in Postgres."
    assert nygard.file.status == "Superseded by 3. Use Aurora"
    assert "needs transactions" in nygard.adr.why and "need a replica" in nygard.adr.why

    assert (madr.adr.title, madr.adr.deciders) == ("Context propagation over Kafka", "Ann, Bob")
    assert madr.day == date(2022, 11, 30) and madr.file.is_accepted
    assert (
        madr.adr.decision.startswith('Chosen option: "Kafka"') and "# Decision\nreplay" in madr.adr.decision
    )
    assert "pigeons" in madr.adr.rest and "must run it" in madr.adr.why

    assert (plain.adr.title, plain.day) == ("Laptops", date(2023, 6, 5))
    assert (
        plain.adr.decision
        == "We replace laptops every three years.\n\n## Exceptions\n\nDesigners may ask sooner."
    )


@pytest.mark.parametrize(
    "head",
    [
        "# ADR-007: Use Go\n\n* Status: accepted\n* Date: 2020-01-02\n",
        "# [ADR 7] Use Go\n\n| | |\n|---|---|\n| **Status** | accepted |\n| Date | 2020-01-02 |\n",
        "<!-- Fill this in. -->\n# 0007 - Use Go\n## Status:\n**accepted**\n## Date\n2020-01-02\n",
        "---\nstatus:\xa0accepted\ndate:\xa02020-01-02\n---\n#\xa0Use Go\n",
        "---\ntitle: Use Go\nStatus: accepted\ndate: 2020-01-02\nnote: not: yaml\n---\n",
    ],
)
def test_facts_are_found_however_they_are_laid_out(head):
    adr = parse_adr(f"{head}\n## 2. DECISION\n\nGo.", "file")
    assert (adr.title, adr.status, adr.date, adr.decision, adr.rest) == (
        "Use Go",
        "accepted",
        "2020-01-02",
        "Go.",
        "",
    )


@pytest.mark.parametrize(
    ("text", "day"),
    [
        *[(text, date(2021, 3, 14)) for text in ("14/03/2021", "3/14/2021", "14.3.2021", "2021年3月14日")],
        *[(text, date(2021, 3, 14)) for text in ("March 14th, 2021", "14-Mar-2021", "2021-03-14T09:00:00Z")],
        *[(text, None) for text in ("03/04/2021", "2021-13-45", "YYYY-MM-DD", "Q3 2021")],
    ],
)
def test_a_date_is_read_only_if_it_has_one_reading(text, day):
    assert date_in(text) == day


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "A.MD").write_bytes(NYGARD.replace("\n", "\r\n").encode(encoding))
    assert read_folder(tmp_path).adrs[0].adr == parse_adr(NYGARD, "A")


def test_every_file_that_is_left_out_is_named_with_the_cause(tmp_path):
    key = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    files = {
        "README.md": ("# Our ADRs\n\n- One", "table of contents"),
        "adr-template.md": (NYGARD, "template"),
        "empty.md": ("", "no decision"),
        "huge.md": (NYGARD * 1000, "larger than"),
        "notes.docx": ("", "not a markdown file"),
        "open.md": ("# Open\n## Context\nHm.\n## Decision\n", "section is empty"),
        "secret.md": (NYGARD + key, "seems to hold"),
    }
    for name, (text, _cause) in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "vague.md").write_text(NYGARD.replace("2021-03-04", "03/04/2021"))
    folder = read_folder(tmp_path)
    assert [name for name, _cause in folder.left_out] == list(files)
    assert all(files[name][1] in cause and key not in cause for name, cause in folder.left_out)
    assert "03/04/2021" in dict(folder.remarks)["vague.md"] and not folder.adrs[0].file.dated
    with pytest.raises(SetupError, match="not a folder"):
        read_folder(tmp_path / "absent")


async def test_a_file_that_is_edited_renamed_or_moved_is_not_doubled(tmp_path, redis_server):
    async with Redis.from_url(redis_server.url) as redis:
        store, here = RoundtableStore(redis, Keys("T")), shutil.copytree(SAMPLES, tmp_path / "adr")

        async def imported(root):
            return +await store_adrs(store, Channel(id="C1"), read_folder(root).adrs)

        assert await imported(here) == {"new": 3}
        assert await imported(here) == {"unchanged": 3}
        (here / "laptops.md").rename(here / "0003-laptops.md")
        (here / "0001-use-postgres.md").write_text(NYGARD.replace("Postgres", "MySQL"))
        assert await imported(here) == {"unchanged": 2, "updated": 1}
        moved = here.rename(tmp_path / "checkout")
        (moved / "0001-use-postgres.md").write_text(NYGARD.replace("Postgres", "MySQL") + "More.")
        assert await imported(moved) == {"unchanged": 2, "updated": 1}

        (other := tmp_path / "other").mkdir()
        (other / "0001-use-postgres.md").write_text("# Another project's\n\nSomething else.")
        assert await imported(other) == {"new": 1}
        assert len(await store.ids()) == 4
