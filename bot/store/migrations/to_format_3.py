"""From format 2 to format 3.

Each public function takes one kind of stored value, and changes it in place or returns a new one.
"""

from typing import Any

Json = dict[str, Any]


def roundtable(table: Json) -> None:
    _itemize_costs(table)


def _itemize_costs(table: Json) -> None:
    """Format 2 kept a total, and the cost of each turn. What is left of the total gets an empty label."""
    called = {
        f"{each['role']} ({each['seat']})" if each["role"] else each["seat"]
        for each in table["participants"]
        if each["route"] == "api"
    }
    costs = [
        (turn["label"], turn["cost_usd"])
        for turn in table["turns"]
        if turn["label"] in called
        and not turn["pasted_by"]
        and (turn["status"] == "ok" or turn["cost_usd"] is not None)
    ]
    other_usd = table.pop("spent_usd") - sum(usd or 0 for _label, usd in costs)
    other_unpriced = table.pop("unpriced_calls") - sum(usd is None for _label, usd in costs)
    if round(other_usd, 6) > 0:
        costs.append(("", other_usd))
    costs += [("", None) for _call in range(other_unpriced)]
    table["charges"] = [{"id": str(at), "label": label, "usd": usd} for at, (label, usd) in enumerate(costs)]
