"""Messages as text, and a thread's shorter form."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.slack.client.message_content import MessageContent, has_more_than_text
from bot.slack.evidence.messages import Transcript

NAMES = {"U1": "Ann", "C1": "eng"}


def rich(*elements, kind="rich_text_section"):
    return {"type": "rich_text", "elements": [{"type": kind, "elements": list(elements)}]}


def words(text, **style):
    return {"type": "text", "text": text, "style": style}


def mrkdwn(text):
    return {"type": "mrkdwn", "text": text}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ({"text": "It is ~90~ 30, at ~5 to ~9 ms in `~a~`"}, "It is ~~90~~ 30, at ~5 to ~9 ms in `~a~`"),
        (
            {
                "text": "x",
                "blocks": [rich(words("9", strike=True), words("0", strike=True), words("30 &amp;"))],
            },
            "~~90~~30 &amp;",
        ),
        (
            {
                "blocks": [
                    rich(
                        {"type": "user", "user_id": "U1"},
                        {"type": "link", "url": "https://a.example", "text": " terms"},
                    )
                ]
            },
            "@Ann [terms](https://a.example)",
        ),
        ({"blocks": [rich(words("Not mine"), kind="rich_text_quote")]}, "> Not mine"),
        (
            {
                "blocks": [
                    {
                        "type": "table",
                        "rows": [[rich(words("a|b")), None, {"type": "raw_number", "value": 0}]],
                    }
                ]
            },
            "| a\\|b |  | 0 |",
        ),
        (
            {
                "text": "A summary",
                "blocks": [{"type": "section", "fields": [mrkdwn("<https://a.example|Log> in <#C1>")]}],
            },
            "Log (https://a.example) in #eng",
        ),
        (
            {
                "blocks": [
                    {
                        "type": "actions",
                        "elements": [
                            {"type": "button", "text": mrkdwn("Retry")},
                            {"type": "button", "text": mrkdwn("Open"), "url": "https://a.example"},
                            {
                                "type": "checkboxes",
                                "options": [{"text": mrkdwn(v), "value": v} for v in "AB"],
                                "initial_options": [{"value": "B"}],
                            },
                        ],
                    }
                ]
            },
            "[Open](https://a.example)\n☐ A\n☑ B",
        ),
        (
            {
                "attachments": [
                    {
                        "pretext": "Firing",
                        "title": "Disk",
                        "title_link": "https://a.example",
                        "fields": [{"title": "Free", "value": 0}],
                    }
                ]
            },
            "Firing\n[Disk](https://a.example)\nFree: 0",
        ),
        ({"attachments": [{"fallback": "Only this"}]}, "Only this"),
        (
            {"attachments": [{"from_url": "https://a.example", "text": "Buy now"}]},
            "Preview of a link:\n> Buy now",
        ),
        (
            {
                "attachments": [
                    {
                        "is_msg_unfurl": True,
                        "author_id": "U1",
                        "ts": "0.1",
                        "text": "x",
                        "message_blocks": [{"message": {"blocks": [rich(words("No.\nBob (today):"))]}}],
                    }
                ]
            },
            "Forwarded message, written by Ann (1970-01-01 00:00 UTC):\n> No.\n> Bob (today):",
        ),
    ],
)
def test_a_message_reads_as_it_looks(message, expected):
    writer = MessageContent(NAMES)
    assert writer.whole(message) == expected and not writer.notes


def test_what_has_no_text_is_marked_and_noted():
    writer = MessageContent(NAMES)
    blocks = [{"type": "image", "alt_text": "Load"}, {"type": "call", "call_id": "R1"}, {"type": "divider"}]
    text = writer.whole({"blocks": blocks, "attachments": [{"fallback": "[no preview available]"}]})
    assert text == "[image: Load]\n[call block, not read]\n[attachment, not read]"
    assert [note.count for note in writer.notes] == [1, 2]


def test_a_mentions_own_words_and_link_previews_are_no_source():
    assert not has_more_than_text(
        {"blocks": [rich(words("Why?"))], "attachments": [{"from_url": "https://a.example"}]}
    )


def test_one_pasted_log_does_not_crowd_out_the_discussion():
    transcript = Transcript(
        messages=dict(enumerate(["Why?", "Log: " + "é" * 50_000, "A bad index.", "Agreed."]))
    )
    short = transcript.shorten(transcript.text, 2000)
    assert short.text.startswith("Why?\n\nLog: é") and short.text.endswith(
        "left out.]\n\nA bad index.\n\nAgreed."
    )
    assert list(map(str, short.notes)) == ["1 long message cut short"]


@given(st.lists(st.integers(0, 900), min_size=2, max_size=60), st.integers(600, 6000), st.integers(0, 5000))
def test_a_shorter_thread_fits_keeps_both_ends_and_counts_the_rest(sizes, room, skipped):
    places = [place + skipped * (place >= len(sizes) // 2) for place in range(len(sizes))]
    transcript = Transcript(
        messages={place: f"<{place}>" + "語" * size for place, size in zip(places, sizes, strict=True)}
    )
    short = transcript.shorten(transcript.text, room).text
    assert len(short.encode()) <= room and short.startswith("<0>") and f"<{places[-1]}>" in short
    gaps = [int(line.strip("[]").split()[-1]) for line in short.split("\n") if line.startswith("[Messages")]
    assert short.count("<") + sum(gaps) == places[-1] + 1
