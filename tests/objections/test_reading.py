"""A list of objections is read in the markup that models use, and nothing else is taken for one."""

import pytest

from bot.objections.reading import read_objections

BOTH = ["! No rollback.", "It costs more."]


def listed(answer, **options):
    items = read_objections(answer, **options).items
    return [f"! {item.text}" if item.blocking else item.text for item in items]


@pytest.mark.parametrize(
    "title",
    [
        "# Objections",
        "###### Objections:",
        "Objections\n---",
        "**Objections**",
        "**Objections:**",
        "__Objections__:",
        "Objections:",
        "OBJECTIONS",
        "### 4. Key objections",
        "## ⚠️ Objections",
        "**Objections the author must fix**",
        "## Risks and objections",
        "## Objections (blocking first)",
        "I have two objections:",
        "## Must fix",
        "## Why not the draft?",
        "**Problems with the proposal**",
        "## Objections to Seat A's plan",
        "**Challenge for Seat B**\nWhy now?\n\n**Objections**",
        "- Seat A is right:\n  - It is early.\n\nObjections:",
        "```python\nblocking: true\n\n## Objections",
        "## Einwände",
        "**Objections :**",
        "### Возражения",
        "异议：",
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n", "\r\n"])
def test_titles(title, gap):
    answer = f"Verdict: Wait.\n\n{title}{gap}- Blocking: No rollback.{gap}- It costs more."
    assert listed(answer) == BOTH


@pytest.mark.parametrize(
    "body",
    [
        "1. Blocking: No rollback.\n2. It costs more.",
        "1) **Blocking:** No rollback.\n\n2) **Non-blocking:** It costs more.",
        "* **Blocking**: No rollback.\n* Not blocking: It costs more.",
        "- [Blocking] No rollback.\n- [Non-blocking] It costs more.",
        "- **[BLOCKING]** No rollback.\n- (not a blocker) It costs more.",
        "- 🚫 Blocking — No rollback.\n- It costs more.",
        "- **Blocking** No rollback.\n- It costs more.",
        "- **Blocking: No rollback.**\n- **It costs more.**",
        "- Blocker - No rollback.\n- It costs\n  more.",
        "1. **Blocking:**\n   No rollback.\n2. **Non-blocking:**\n   It costs more.",
        "- [ ] Blocking: No rollback.\n- [ ] It costs more.",
        "The plan has real problems.\n\n1. Blocking: No rollback.\n2. It costs more.",
        "**Objection 1 (Blocking):** No rollback.\n\n**Objection 2:** It costs more.",
        "• Blocking: No rollback.\n• It costs more.",
        "(1) Blocking: No rollback.\n(2) It costs more.",
        "Blocking: No rollback.\nIt costs more.",
        "Blocking: No\nrollback.\n\nIt costs more.",
        "### Blocking\n- No rollback.\n### Non-blocking\n- It costs more.",
        "**Blocking:**\n1. No rollback.\n\n**Other concerns:**\n1. It costs more.",
        "Blocking:\n- No rollback.\n\nSmaller points:\n- It costs more.",
        "- Blocking:\n  - No rollback.\n- Non-blocking:\n  - It costs more.",
        "- Blocking:\n  - No rollback.\n- It costs more.",
        "These should be dealt with first:\n\n- Blocking: No rollback.\n- It costs more.",
        "- Blockierend: No rollback.\n- Nicht blockierend: It costs more.",
        "**Objection 1:** Blocking: No rollback.\n\n**Objection 2:** It costs more.",
        "### 1. Blocking: No rollback.\n### 2. It costs more.",
    ],
)
@pytest.mark.parametrize(
    "after",
    [
        "",
        "\n\n## Outlook\n- Fine.",
        "\n\n**What would change my verdict:** a rehearsal.",
        "\n\n**What would change my verdict**\n- A rehearsal.",
        "\n\nVerdict: Wait.",
    ],
)
@pytest.mark.parametrize("title", ["## Objections", "**Objections**"])
def test_items(title, body, after):
    if title.startswith("**") and body.startswith("### 1"):
        title = "# Objections"
        after = after.replace("## ", "# ")
    assert listed(f"Reasons:\n- It is early.\n\n{title}\n{body}{after}") == BOTH


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("1. **Cost**\n   - Licences\n   - Staff\n2. Risk.", ["Cost: Licences; Staff", "Risk."]),
        ("1. Cost.\n\n   It doubles.\n\n2. Risk.\n\nThat is all.", ["Cost. It doubles.", "Risk."]),
        ("1. Cost.\n\nIt doubles.\n\n2. Risk.", ["Cost. It doubles.", "Risk."]),
        (
            "**1. Cost**\nIt doubles.\n\nTwice.\n\n**2. Risk**\n- High.",
            ["Cost: It doubles. Twice.", "Risk: High."],
        ),
        ("### Cost\nIt doubles.\n### Risk\nHigh.", ["Cost: It doubles.", "Risk: High."]),
        (
            "**Option A**\n- Slow.\n- Dear.\n\n**Option B**\n- New.",
            ["Option A: Slow.", "Option A: Dear.", "Option B: New."],
        ),
        ("- It says:\n  > Never retry.\n- Risk.", ["It says: ‘Never retry.’", "Risk."]),
        ("- Cost.\n  - Severity: Blocking", ["! Cost."]),
        ("- Cost.\n  - Blocking: no", ["Cost. Blocking: no"]),
        ("1. Cost.\n   **Blocking**\n2. Risk.", ["! Cost.", "Risk."]),
        (
            "- [High] Blocking: cost.\n- #7 Blocking: risk.",
            ["! [High] Blocking: cost.", "! #7 Blocking: risk."],
        ),
        ("- The call is\n  blocking.", ["The call is blocking."]),
        ("- Cost.\n\n### Strengths\n- Fast.", ["Cost."]),
        ("None.\n\n### Ideas\n- Add tests.", []),
        ("- The mode (blocking) is wrong.", ["The mode (blocking) is wrong."]),
        ("- This does not change the cause.\n- Risk.", ["This does not change the cause.", "Risk."]),
        ("- I would reconsider the date.\n- Risk.", ["I would reconsider the date.", "Risk."]),
        (
            "- I'd change the retries: if one fails, it is lost.",
            ["I'd change the retries: if one fails, it is lost."],
        ),
        ("- This will change my team's on-call load.", ["This will change my team's on-call load."]),
        ("- I would change my tests if this ships.", ["I would change my tests if this ships."]),
        ("- Risk.\n\nWhat would change my overall assessment: a test.", ["Risk."]),
        ("- I would change the verdict if it were tested.\n- Risk.", ["Risk."]),
        ("- I would change my mind after a test.\n- I'd switch to Huey if it scales.\n- Risk.", ["Risk."]),
        ("- What would change my verdict: a test.\n- Risk.", ["Risk."]),
        ("- No, it is dear.\n- None (of them) is tested.", ["No, it is dear.", "None (of them) is tested."]),
        ("Blocking: none; the rest are minor.\n- Cost.", ["Cost."]),
        ("- Cost.\n\n### Security\n- Keys leak.", ["Cost.", "Security: Keys leak."]),
        ("- **Cost** (blocking): it doubles.", ["! Cost (blocking): it doubles."]),
        ("- It doubles. **Blocking.**", ["! It doubles. Blocking."]),
        (
            "- Blocking calls stall the loop.\n- **Blocking I/O:** slow.",
            ["Blocking calls stall the loop.", "Blocking I/O: slow."],
        ),
        ("- Non-blocking I/O is hard (not blocking).", ["Non-blocking I/O is hard (not blocking)."]),
        (
            "- Blocking: none.\n- None of the tests ran.\n- No rollback.",
            ["None of the tests ran.", "No rollback."],
        ),
        ("None blocking, but it costs more.", ["None blocking, but it costs more."]),
        ("- It is ~~safe~~ `a*b`.", ["It is ~~safe~~ a*b."]),
        (
            "- Assumptions: too many.\n- Sources: none given.",
            ["Assumptions: too many.", "Sources: none given."],
        ),
        (
            "1. Cost.\n\nRecommendation: cut it.\n\n2. Risk.\n\nNext steps:\n1. Go.\n2. On.\n3. Now.",
            ["Cost. Recommendation: cut it.", "Risk."],
        ),
        ("Cost.\n\nNone of these is blocking.\n\n## Non-blocking risks\nRisk.", ["Cost.", "Risk."]),
        ("1. Cost.\n\n(C) needs a parser.", ["Cost."]),
        ("- **Cost** — Blocking: no budget.", ["! Cost — Blocking: no budget."]),
        ("None to the plan; it is dear.", ["None to the plan; it is dear."]),
        ("- Nothing that it says is tested.", ["Nothing that it says is tested."]),
        ("- Cost.\n\n**Strengths**\n- Fast.", ["Cost."]),
        (
            "### Cost\nHigh.\n### Assumptions\nUntested.\n### Risk\nHigh.",
            ["Cost: High.", "Assumptions: Untested.", "Risk: High."],
        ),
        (
            "### Cost\n- High.\n### Alternatives\n- Ignored.\n### Risk\n- High.",
            ["Cost: High.", "Alternatives: Ignored.", "Risk: High."],
        ),
        (
            "**Cost:** High.\n\n**Assumptions:** Untested.\n\n**Risk:** High.",
            ["Cost: High.", "Assumptions: Untested.", "Risk: High."],
        ),
        (
            "**Cost**\nHigh.\n\n**Assumptions**\nUntested.\n\n**Risk**\nHigh.",
            ["Cost: High.", "Assumptions: Untested.", "Risk: High."],
        ),
        ("It is dear.\n\n**Assumptions:** Ten users.", ["It is dear."]),
        ("- Cost: High.\n\n**Assumptions:** Ten users.", ["Cost: High."]),
        ("Blocking: It is dear.\n\n**Assumptions:** Ten users.", ["! It is dear."]),
        ("### Cost\nHigh.\n## Assumptions\nTen users.", ["Cost: High."]),
        ("### Cost\nHigh.\n### Next steps\nTest it.", ["Cost: High."]),
        ("### 1. Cost\nHigh.\n### Assumptions\nTen users.", ["Cost: High."]),
        ("### Minor\n- Cost.\n### Assumptions\n- Ten users.", ["Cost."]),
        (
            "| Issue | Severity |\n|-|-|\n| Cost | **Blocking** |\n| Risk | Non-blocking |",
            ["! Issue: Cost; Severity: Blocking", "Issue: Risk; Severity: Non-blocking"],
        ),
        (
            "| Issue | Blocking? |\n|-|-|\n| Cost | Yes |\n| Risk | No |",
            ["! Issue: Cost; Blocking?: Yes", "Issue: Risk; Blocking?: No"],
        ),
    ],
)
def test_an_item_keeps_all_its_words(body, expected):
    assert listed(f"## Objections\n{body}") == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("**Objections:** Blocking: No rollback.", ["! No rollback."]),
        ("Objections: (1) Blocking: No rollback. (2) It costs more.\n\nThat is all.", BOTH),
        ("Blocking objection: No rollback.\n\nSo I say wait.", ["! No rollback."]),
        ("Verdict: Wait.\nObjections: It costs more.", ["It costs more."]),
        ("- Reasons: few.\n- Objections:\n  - It costs more.\n- Outlook: fine.", ["It costs more."]),
        ("## Blocking objections\n- No rollback.\n## Other objections\n- It costs more.", BOTH),
        ("Objections\n\n\t•\tBlocking: No rollback.\n\t•\tIt costs more.", BOTH),
        ("Objections\n\n    * Blocking: No rollback.\n    * It costs more.", BOTH),
        ("**Objections**\n### Blocking: No rollback.\n### It costs more.", BOTH),
        ("### Objections\n### 1. Blocking: No rollback.\n### 2. It costs more.", BOTH),
        ("```markdown\nVerdict: No.\n\n## Objections\n- Blocking: No rollback.\n- It costs more.\n```", BOTH),
        ("- **Blocking:** one thread each.\n- **Async:** one loop.\n\n## Objections\nNone.", []),
        ("- Blocking: No rollback.\n\n## Objections\nNone beyond the above.", ["! No rollback."]),
        ("## Objections\nNone blocking.\n### Minor\n- It costs more.", ["It costs more."]),
        ("## Problems\n- Blocking: No\n  rollback.\n- It is early.", ["! No rollback."]),
    ],
)
def test_other_places(answer, expected):
    assert listed(answer) == expected


@pytest.mark.parametrize(
    "nothing",
    [
        "None.",
        "- None",
        "*None.* The plan is sound.",
        "No new objections.",
        "I have no objections to the plan, since the numbers add up.",
        "Nothing new. #2 stands.",
        "My earlier objections (#1, #2) still stand.",
        "N/A",
        "No draft-specific blocking objection.",
        "Keine.",
        "无。",
        "—",
    ],
)
def test_a_list_may_be_empty(nothing):
    for answer in (f"## Objections\n{nothing}", f"**Objections:** {nothing}"):
        reading = read_objections(answer)
        assert reading.has_list and not reading.items


@pytest.mark.parametrize(
    "answer",
    [
        "> ## Objections\n> - Blocking: No rollback.",
        "```\n## Objections\n- Blocking: No rollback.\n```",
        "## Objections\n> No rollback.",
        "## Objections from Seat A\n- Blocking: No rollback.",
        "## Seat A's objections\n- Blocking: No rollback.",
        "Seat B wrote:\n\nObjections:\n- Blocking: No rollback.",
        "## Objections I considered and dismissed\n- Cost.",
        "## Handling customer objections\n- Listen.",
        "Objections are common in sales.\n\n- Listen.",
    ],
)
def test_what_is_not_the_seats_own_list(answer):
    reading = read_objections(answer)
    assert not reading.has_list and not reading.items


def test_an_item_that_was_cut_off_says_so():
    assert listed("Objections:\n- Cost.\n- Blocking: It is not", truncated=True) == ["Cost.", "! It is not …"]


@pytest.mark.parametrize(
    "answer",
    [
        "Withdraw #3: the test passed.",
        "**Withdraw #3:**\nthe test passed.",
        "Fair. I withdraw objection 3, the test passed.",
        "## Objections\n- **Withdrawn: #3** — the test passed.",
        "## Objections\n- #3 withdrawn: the test passed.\n- #4 still stands.",
        "## Objections\nNone.\n## Withdrawn\n- #3: the test passed.",
    ],
)
def test_a_withdrawal(answer):
    reading = read_objections(answer)
    assert (reading.withdrawals, reading.items) == ({3: "the test passed."}, [])


@pytest.mark.parametrize(
    "answer",
    [
        "Withdraw #3.",
        "Withdraw #3? No, it stands.",
        "Withdraw #3: no. It stands.",
        "I withdraw #3 in part, since Sunday remains.",
        "I do not withdraw #3: it failed.",
        "I withdraw #3 if the test passes.",
        "Seat A should withdraw #3: it is wrong.",
        "> Withdraw #3: the test passed.",
        "Withdraw 3% of the fund each year.",
        "Withdraw 3 servers from the pool.",
    ],
)
def test_what_withdraws_nothing(answer):
    assert read_objections(answer).withdrawals == {}
