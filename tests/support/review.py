"""A plan in three versions, and seats that object to it."""

import re

from tests.support.models import behave, parts

WEEKEND = "We move every invoice in one weekend."
NO_BACKUP = "The old database is deleted on Monday without a backup."
ROLLBACK = "A failed move is rolled back within one hour."
FIRST = f"# Billing plan\n\n{WEEKEND}\n\n{NO_BACKUP}\n"
SECOND = f"# Billing plan\n\n{WEEKEND} {ROLLBACK}\n"
THIRD = f"# Billing plan\n\n{WEEKEND} The team gets Monday off.\n"

# For each model: what it objects to, and how it marks that in a revision.
OBJECTIONS = {
    "claude-seat": ("Blocking: There is no way back.", f'fixed "{ROLLBACK}"'),
    "gpt-seat": ("Blocking: Data could be lost.", f'fixed, it removed "{NO_BACKUP}"'),
    "gemini-seat": ("One weekend is too short.", 'fixed "We move the invoices in three stages."'),
}


def review(request):
    if request.model not in OBJECTIONS or "Operational Constraints" not in (given := parts(request.user)):
        return behave(request)
    objection, mark = OBJECTIONS[request.model]
    if not any(title.startswith("What changed") for title in given):
        return f"Verdict: Not yet.\n\n## Objections\n- {objection}"
    labels = re.findall(r"^Objection \d+", given.get("Your open objections", ""), re.M)
    new = "Nobody is named to run it." if request.model == "gpt-seat" else "None"
    return "\n\n".join(
        ["Verdict: Go ahead.", *(f"{each}: {mark}" for each in labels[:1]), f"## Objections\n- {new}"]
    )
