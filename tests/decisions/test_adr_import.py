"""Reading a folder of ADRs, and storing them without doubles."""

import shutil
from datetime import date
from pathlib import Path

import pytest

from bot.core.errors import SetupError
from bot.decisions.adr_folder import read_folder
from bot.decisions.adr_import import store_adrs
from bot.decisions.adr_reading import date_in, parse_adr
from bot.decisions.adr_status import status_of
from bot.store.client import connected
from bot.store.keys import Keys
from bot.store.roundtables import RoundtableStore
from bot.table.models import Channel

SAMPLES = Path(__file__).parents[1] / "fixtures/adr"
NYGARD = (SAMPLES / "0001-use-postgres.md").read_text()


def test_nygard_madr_and_plain_markdown_are_read():
    nygard, madr, plain = read_folder(SAMPLES).adrs
    assert (nygard.adr.title, nygard.day) == ("Use Postgres for billing", date(2021, 3, 4))
    assert nygard.adr.decision == "We will keep billing in Postgres."
    assert nygard.file.status == "Superseded by 3. Use Aurora"
    assert "needs transactions" in nygard.adr.why and "need a replica" in nygard.adr.why

    assert (madr.adr.title, madr.adr.deciders) == ("Context propagation over Kafka", "Ann, Bob")
    assert madr.day == date(2022, 11, 30) and madr.file.standing == "accepted"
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
        "# Use Go\n\n| Status | Date |\n|:--|:--|\n| accepted | 2020-01-02 |\n",
        "# Use Go\n\nDate | Status\n--- | ---\n2020-01-02 | **accepted**\n",
        "# Use Go\n\n| Status | accepted | Date | 2020-01-02 |\n|-|-|-|-|\n",
        "# Use Go\n\n| Field | Value |\n|-|-|\n| Date | 2020-01-02\n| Status: | accepted |\n| Superseded by | N/A |\n",
        "# Use Go\n\n<table>\n<tr><th>Status<td><b>accepted</b>\n<tr><th>Date<td>2020-01-02\n</table>\n",
        "# Use Go\n\n**Date:** 2020-01-02 | **Status:** accepted\n",
        "# Use Go\n\n> **Status**: accepted **Date**: 2020-01-02\n\n---\n",
        "# Use Go\n\n## Metadata\n### Status\naccepted\n### Date\n2020-01-02\n",
        "# Use Go\n\nStatus: accepted, Date: 2020-01-02\n",
        "# Use Go\n\n**Status**\n\naccepted\n\nDate:\n2020-01-02\n",
        "# Use Go\n\n## Status: accepted\n\n## Date: 2020-01-02\n",
        "# Use Go\n\nStatut\xa0: accepted · Date\xa0: 2020-01-02\n",
        "# Use Go\n\nステータス：accepted、日付：2020-01-02\n",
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
        *[(text, date(2021, 3, 14)) for text in ("14. März 2021", "14 mars 2021", "14 de março de 2021")],
        *[(text, None) for text in ("03/04/2021", "2021-13-45", "YYYY-MM-DD", "Q3 2021")],
    ],
)
def test_a_date_is_read_only_if_it_has_one_reading(text, day):
    assert date_in(text) == day


STATUSES = {
    "accepted": [
        *("Accepted", "✅ APPROVED on 2021-03-04", "Accepted. Supersedes ADR 3, Draft mode", "Angenommen"),
        *("Acceptée", "Aceptado", "Aceito", "承認済み", "已接受", "承認（2021年3月4日）", "採用された"),
        "Accepted（承認済み）",
        "- [ ] Proposed - [x] Accepted - [ ] Rejected",
    ],
    "proposed": ["Draft", "In review", "Vorgeschlagen", "Proposé", "Propuesta", "Proposto", "提案中", "草案"],
    "rejected": [
        "Rejected",
        "~~Accepted~~ Withdrawn",
        "☐ Accepted ☑ Rejected",
        "Abgelehnt",
        "Rejeté",
        "Rechazado",
        "不採用",
        "已拒绝",
    ],
    "deprecated": [
        *("Accepted; Deprecated", "Veraltet", "Obsolète", "Obsoleto", "廃止", "非推奨", "已弃用"),
        *("Accepted, rolled back", "Angenommen, aufgehoben", "Acceptée, annulée", "Aprovada e revogada"),
    ],
    "superseded": [
        *(
            "Superceded",
            "Accepted Superseded by 9. Reject no draft",
            "Ersetzt durch ADR 4",
            "Remplacé par l'ADR 11",
        ),
        *("Reemplazado por ADR 4", "Substituído pelo ADR 4", "ADR-4 に置き換え", "已被 ADR-4 取代"),
    ],
    "unknown": [
        *("", "TBD", "Date | Author(s)", "Not accepted", "Accepted?", "To be approved", "Nicht angenommen"),
        *("Accepted if legal agrees", "Partly superseded by ADR 4", "未承認", "承認待ち", "不接受"),
        *(
            "承認されていない",
            "採用しない",
            "採用見送り",
            "承認取り消し",
            "承認予定",
            "批准中",
            "- [ ] Accepted",
        ),
        *("Accepted, later dropped", "Angenommen, aber ausgesetzt", "Aceptada y luego suspendida"),
        "proposed | accepted | superseded by ADR-0005",
    ],
}


@pytest.mark.parametrize("status", STATUSES)
def test_a_status_is_understood_in_each_language_and_in_doubt_is_unknown(status):
    assert {text: status_of(text) for text in STATUSES[status]} == dict.fromkeys(STATUSES[status], status)


@pytest.mark.parametrize(
    "names",
    [
        ("Status", "Datum", "Kontext", "Entscheidung"),
        ("Status", "Datum", "Begründung", "Beschluss"),
        ("Estado", "Fecha", "Justificación", "Decisión tomada"),
        ("État", "Date", "Contexte", "Décision"),
        ("Estado", "Fecha", "Contexto", "Decisión"),
        ("Situação", "Data", "Contexto", "Decisão"),
        ("ステータス", "決定日", "背景", "決定"),
        ("状态", "日期", "上下文", "决策"),
    ],
)
def test_sections_are_known_in_each_language(names):
    texts = ("Rejected", "2020-01-02", "Hm.", "Go.")
    adr = parse_adr(
        "# T\n" + "".join(f"## {name}\n{text}\n" for name, text in zip(names, texts, strict=True)), ""
    )
    assert (adr.status, adr.date, adr.decision) == ("Rejected", "2020-01-02", "Go.") and "Hm." in adr.why


@pytest.mark.parametrize(
    "head",
    [
        "# Go\n\n| Status | Accepted |\n|-|-|\n| Superseded by: | [ADR 9](9.md) |\n",
        "# Go\n\n> This decision is superseded by ADR 9.\n\n## Status\nAccepted\n",
        "---\nstatus: accepted\nsuperseded-by: ADR 9\n---\n# Go\n",
        "# Go (superseded)\n\nStatus: accepted\n",
        "# Go\n\n| Date | Status |\n|-|-|\n| 2020-01-02 | Accepted |\n| 2021-01-02 | Superseded |\n",
    ],
)
def test_an_accepted_adr_that_says_elsewhere_that_it_is_superseded_is_superseded(head):
    assert status_of(parse_adr(f"{head}\n## Decision\nGo.", "").status) == "superseded"


def test_a_decision_holds_no_remains_of_a_table_and_keeps_its_own_tables_and_sections():
    own = "Data: it stays here.\n\n| Date | Step |\n|-|-|\n| 2020-05-06 | Pilot |\n\n## Data\n\nAll of it stays in Postgres."
    facts = "| | |\n|-|-|\n| Status | Draft |\n| Tags | go |\n| Tickets | |"
    revisions = "| Revision | Date |\n|-|-|\n| 1 | 2020-01-02 |\n| 2 | 2020-03-04 |"
    adr = parse_adr(f"# Go\n\n{facts}\n\n{revisions}\n\n{own}", "")
    assert (adr.decision, adr.rest, adr.date) == (own, f"Tags: go\n\n{revisions}", "")


@pytest.mark.parametrize(
    ("name", "text", "is_template"),
    [
        ("TEAM-ADR-0000-template.md", NYGARD, True),
        ("vorlage.md", NYGARD, True),
        ("new.md", "# {title}\nDate: YYYY-MM-DD\n## Decision\nSay it.", True),
        ("0000-new.md", "# New\nDate: insert date\nStatus: proposed | accepted | rejected\n\nSay it.", True),
        ("0007-email-template.md", "# Email template\nDate: TBD\n## Decision\nUse MJML.", False),
        ("0000-use-madr.md", NYGARD, False),
    ],
)
def test_a_template_is_skipped_and_an_adr_about_templates_is_not(tmp_path, name, text, is_template):
    (tmp_path / name).write_text(text)
    assert read_folder(tmp_path).left_out == ([(name, "It is a template.")] if is_template else [])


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


@pytest.fixture
async def store(redis_server):
    async with connected(redis_server.url) as redis:
        yield RoundtableStore(redis, Keys("T"))


async def imported(store, root):
    return +await store_adrs(store, Channel(id="C1"), read_folder(root))


async def decisions(store):
    return sorted(table.decision.what for table in await store.load_all_public(await store.ids()))


def write(folder, **decisions):
    """ADRs that differ only in what they decide. Each keyword is a file's name and its title."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, what in decisions.items():
        (folder / f"{name}.md").write_text(f"# {name}\nDate: 2020-01-02\n## Decision\n{what}")
    return folder


async def as_format_2_stored_them(store):
    """It kept no path, and its parser gave other digests."""
    for table_id in await store.ids():
        stored = await store.load(table_id)
        stored.table.imported = stored.table.imported.model_copy(update={"path": "", "digest": table_id})
        await store.save(stored.table, stored.version)


async def test_a_file_that_is_edited_renamed_or_moved_is_not_doubled(tmp_path, store):
    here = shutil.copytree(SAMPLES, tmp_path / "adr")
    assert await imported(store, here) == {"new": 3}
    assert await imported(store, here) == {"unchanged": 3}
    (here / "laptops.md").rename(here / "0003-laptops.md")
    (here / "0001-use-postgres.md").write_text(NYGARD.replace("Postgres", "MySQL"))
    assert await imported(store, here) == {"unchanged": 2, "updated": 1}
    copy = shutil.copytree(here, tmp_path / "checkout")
    (copy / "0001-use-postgres.md").write_text(NYGARD.replace("Postgres", "MySQL") + "More.")
    assert await imported(store, copy) == {"unchanged": 2, "updated": 1}
    assert len(await store.ids()) == 3


@pytest.mark.parametrize("is_format_2", [False, True])
async def test_two_folders_with_one_file_name_and_title_both_stay(tmp_path, store, is_format_2):
    billing = write(tmp_path / "billing/docs/adr", database="Use Postgres.", process="Keep ADRs.")
    search = write(tmp_path / "search/docs/adr", database="Use no Postgres.", process="Keep ADRs.")
    await imported(store, billing)
    if is_format_2:
        await as_format_2_stored_them(store)
    for folder in (search, billing, search):
        await imported(store, folder)
        assert await decisions(store) == ["Keep ADRs.", "Use Postgres.", "Use no Postgres."]

    await imported(store, write(tmp_path / "clone/billing/docs/adr", database="Use MySQL."))
    await imported(store, write(search.rename(tmp_path / "moved"), database="Use Solr."))
    assert await decisions(store) == ["Keep ADRs.", "Use MySQL.", "Use Solr."]


async def test_another_project_at_the_same_path_overwrites_nothing(tmp_path, store):
    for project in ({"database": "Postgres.", "tax": "Buy."}, {"database": "Solr.", "ranking": "BM25."}) * 2:
        await imported(store, write(tmp_path / "adr", **project))
        shutil.rmtree(tmp_path / "adr")
    assert await decisions(store) == ["BM25.", "Buy.", "Postgres.", "Solr."]


@pytest.mark.parametrize("place", ["adr", "moved"])
async def test_importing_again_corrects_what_format_2_stored(tmp_path, store, place):
    text = "# Queue\n\n**Date:** 2025-03-04 | **Status:** Rejected\n\nUse SQS."
    here = write(tmp_path / "adr", other="Go.")
    for name in ("queue.md", "blank.md"):
        (here / name).write_text(text.replace("Queue", name))
    await imported(store, here)
    template = (here / "blank.md").rename(here / "TEAM-0000-template.md")
    for table_id in await store.ids():  # As the earlier parser read them.
        stored = await store.load(table_id)
        table = stored.table
        if table.question != "other":
            table.decision.what = text.partition("\n\n")[2]
            name = template.name if table.question == "blank.md" else table.imported.name
            table.imported = table.imported.model_copy(update={"status": "", "name": name})
            await store.save(table, stored.version)
    await as_format_2_stored_them(store)

    assert await imported(store, here.rename(tmp_path / place)) == {"updated": 2, "removed": 1}
    tables = await store.load_all_public(await store.ids())
    assert {(t.decision.what, t.imported.standing) for t in tables} == {
        ("Go.", "unknown"),
        ("Use SQS.", "rejected"),
    }


async def test_a_channel_with_hundreds_of_entries_takes_another_import(tmp_path, store):
    write(tmp_path / "adr", **{f"adr{number}": f"Plan {number}." for number in range(250)})
    assert await imported(store, tmp_path / "adr") == {"new": 250}
    assert await imported(store, write(tmp_path / "adr", more="More.")) == {"new": 1, "unchanged": 250}
