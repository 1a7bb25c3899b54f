"""Spreadsheets and large tables, from the upload to the seats' prompts and the thread."""

from tests.support.models import parts
from tests.support.spreadsheets import Styled, Tab, xlsx
from tests.support.team import QUESTION


async def ask_about(team, name, data):
    await team.start()
    await team.ann.command(team.channel, "")
    await team.ann.submit({"question": QUESTION, "files": [(name, data)], "switches": ["auto"]})
    return await team.next_thread(team.channel, 0)


def sources_given(team):
    (given,) = {parts(request.user)["Original Sources"] for request in team.seat_requests}
    return given


async def test_a_hidden_column_reaches_no_seat_and_everyone_is_told_without_a_stop(team):
    rows = [["Vendor", "Price", "Salary"], ["Bolt", Styled(12, struck=True), 71234]]
    thread = await ask_about(team, "vendors.xlsx", xlsx(Tab(rows, hidden_columns=[2])))
    record = await thread.concluded()

    given = sources_given(team)
    assert "| Bolt | ~~12~~ |" in given and "71234" not in given + record
    assert all("1 hidden column left out" in told for told in (given, record, thread.messages[0].shown))


async def test_a_table_too_large_to_send_arrives_as_statistics_and_rows_from_all_of_it(team):
    rows = ["Mongo;12,5;1 s"] * 10_000 + ["Postgres;7,5;900 ms"] * 10_000
    table = "\n".join(["Timings in March", "db;ms;startup", *rows, "Summe;200000;"])
    thread = await ask_about(team, "timings.csv", table.encode())

    listed = (await thread.offers("Continue")).shown
    assert "of its 20,000 rows, drawn evenly" in listed and "no statistics for “startup”" in listed
    await thread.press("Continue")
    record = await thread.concluded()

    given = sources_given(team)
    assert "min 7.5, median 10, mean 10, p95 12.5, max 12.5, sum 200000" in given
    assert "| 3 | Mongo | 12,5 | 1 s |" in given and "| 20002 | Postgres | 7,5 | 900 ms |" in given
    assert "of its 20,000 rows, drawn evenly" in record
