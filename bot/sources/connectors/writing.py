"""How the connectors write comments, times and code."""

from datetime import UTC, datetime


def moment(iso_time: str) -> str:
    return f"{datetime.fromisoformat(iso_time).astimezone(UTC):%Y-%m-%d %H:%M} UTC"
