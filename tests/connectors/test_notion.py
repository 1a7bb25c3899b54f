"""Notion's pages and databases."""

import pytest

from tests.support.services.notion import TOKEN, text, value

BOOKMARK, REST, UNSHARED = "b" * 32, "c" * 32, "d" * 32
PAGE = rf"""## Terms {{color="blue"}}
Notice is ~~90~~ 30 days at \$5, if a \< b. See [the terms](https://example.com/terms).<br>So $a\{{b\}}<c>$.
- [x] Ask <mention-user url="user://1">Ann</mention-user> by <mention-date start="2026-03-01"/>
<callout icon="⚠️" color="red_bg">
	Do **not** <span underline="true">renew</span>.
</callout>
<table header-row="true">
	<colgroup><col></colgroup>
	<tr>
		<td>Vendor</td>
		<td>Setup</td>
		<td>Monthly</td>
	</tr>
	<tr>
		<td>Bolt \| Co</td>
		<td></td>
		<td>700</td>
	</tr>
</table>
```html
<table><td>\$ kept</td></table>
```
![Load](https://files.example.com/a.png?X-Amz-Signature=secret)
<pdf src="https://files.example.com/b.pdf?X-Amz-Signature=secret">Contract</pdf>
<page url="https://www.notion.so/e">Appendix</page>
<unknown url="https://www.notion.so/a#{BOOKMARK}" alt="bookmark"/>
<unknown url="https://www.notion.so/a#{REST}"/>
<unknown url="https://www.notion.so/a#{UNSHARED}"/>"""


@pytest.fixture
def connected(bot, notion):
    return bot(TOKEN, kind="notion", api_base=notion.url)


async def test_a_page_keeps_its_meaning_and_says_what_is_missing(connected, notion):
    id = notion.add_page(
        "Renewal", PAGE, Status=value("status", {"name": "Rejected"}), Signed=value("checkbox", False)
    )
    notion.blocks[BOOKMARK] = value("bookmark", {"url": "https://example.com/bench", "caption": []})
    notion.cut_off[id], notion.markdown[REST] = [REST, UNSHARED], "The last clause."
    by_bob = {"display_name": {"resolved_name": "Bob"}, "created_time": "2026-03-01T09:00:00.000Z"}
    notion.comments[id] = [by_bob | {"rich_text": [text("Yes", struck=True), text(" No")]}]
    reading = await connected.read(f"https://www.notion.so/acme/Renewal-{id}?pvs=4")

    assert reading.name == "Renewal" and reading.private
    for expected in (
        "# Renewal\n\nStatus: Rejected\nSigned: ☐\n\n## Terms\n",
        "Notice is ~~90~~ 30 days at $5, if a < b. See [the terms](https://example.com/terms).\nSo $a\\{b\\}<c>$.",
        "- [x] Ask @Ann by 2026-03-01",
        "⚠️\n\tDo **not** renew.",
        "| Vendor | Setup | Monthly |\n| Bolt \\| Co |  | 700 |",
        "```html\n<table><td>\\$ kept</td></table>\n```",
        "[image: Load]\n[pdf: Contract]\n[page, not read: [Appendix](https://www.notion.so/e)]",
        "https://example.com/bench\nThe last clause.\n[unknown, not read: ",
        "### Bob (2026-03-01 09:00 UTC)\n> ~~Yes~~ No",
    ):
        assert expected in reading.text
    assert "secret" not in reading.text
    assert list(map(str, reading.notes))[2:] == [
        "2 embedded items not read",
        "comments inside the text are not read",
    ]
    assert [(note.part, note.count) for note in reading.notes[:2]] == [("picture", 1), ("attached file", 1)]


async def test_a_database_is_a_table_of_all_its_rows(connected, notion):
    rows = [
        {
            "Price": value("number", number or None),
            "Tags": value("multi_select", [{"name": "EU"}, {"name": "SSO"}]),
            "Cheap": value("formula", value("boolean", number < 5)),
            "Vendor": value("title", [text(f"V{number}", href="https://example.com")]),
        }
        for number in range(130)
    ]
    id = notion.add_database("Vendors", rows)
    notion.interrupt("/query", 429, Retry_After=0)
    reading = await connected.read(f"https://app.notion.com/p/{id}?v={'e' * 32}")
    assert "| Vendor | Price | Tags | Cheap |\n| [V0](https://example.com) |  | EU, SSO | ☑ |" in reading.text
    assert "| 129 | EU, SSO | ☐ |" in reading.text and "whatever the view" in str(reading.notes[0])


async def test_a_page_that_is_open_above_its_database_is_the_one_that_is_read(connected, notion):
    id, notion.may_read_comments = notion.add_page("Acme", "Too dear."), False
    reading = await connected.read(f"https://www.notion.so/{notion.add_database('Vendors', [])}?v=1&p={id}")
    assert reading.text == "# Acme\n\nToo dear." and str(reading.notes[0]) == "its comments could not be read"


async def test_mentioned_people_are_named_or_else_told_apart(connected, notion):
    mention = '<mention-user url="user://{}"/>'.format
    notion.people["a1"] = "Ann <CTO>"
    id = notion.add_page(
        "Plan", f"{mention('a1')} asks. {mention('b2')} objects, {mention('c3')} not {mention('b2')}."
    )
    reading = await connected.read(f"https://www.notion.so/{id}")
    assert "@Ann <CTO> asks. @Person 1 objects, @Person 2 not @Person 1." in reading.text


async def test_a_meetings_transcript_is_read(connected, notion):
    id = notion.add_page("Weekly", "We met.")
    notion.transcripts[id] = "Legal has refused the licence."
    assert "Legal has refused the licence." in (await connected.read(f"https://www.notion.so/{id}")).text


@pytest.mark.parametrize("status", [200, 400])
async def test_a_linked_database_is_read_through_its_view_or_else_refused(connected, notion, status):
    linked, view = "e" * 32, "f" * 32
    notion.linked[linked] = status
    for link in (linked, f"{linked}?v={view}"):
        assert "share the original" in await connected.refusal(f"https://www.notion.so/{link}")

    notion.views[view] = notion.add_database("Vendors", [{"Vendor": value("title", [text("Acme")])}])
    assert "| Acme |" in (await connected.read(f"https://www.notion.so/{linked}?v={view}")).text


async def test_rows_that_arrive_too_slowly_do_not_cost_those_that_came(bot, notion):
    id = notion.add_database("Vendors", [{"Vendor": value("title", [text("Acme")])}] * 130)
    notion.later_rows.clear()
    reading = await bot(TOKEN, kind="notion", api_base=notion.url, time_limit_s=5).read(
        f"https://www.notion.so/{id}"
    )
    notion.later_rows.set()
    assert (
        reading.text.count("| Acme |") == 100
        and str(reading.notes[-1]) == "only its first 100 rows were read"
    )


async def test_what_cannot_be_read_says_what_would_mend_it(bot, connected, notion):
    link = f"https://acme.notion.site/Plan-{UNSHARED}"
    assert 'kind = "notion"' in await bot().refusal(link)
    assert "id to channels" in await connected.refusal(link, "C0999999") and not notion.requests
    assert "not shared with the bot's account" in await connected.refusal(link)
