"""Logs and metrics. Both carry ids, counts and causes, and never a question, an answer or a key."""

import logging
import sys
import traceback
from pathlib import Path
from typing import Any

import structlog
from prometheus_client import Counter, Gauge, Histogram

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()

_CALL_BUCKETS = (0.5, 1, 2, 5, 10, 20, 40, 80, 160, 320)

STARTED = Counter("roundtable_started", "Roundtables started")
REFUSED = Counter("roundtable_refused", "Requests refused by a limit", ["limit"])
MODEL_CALLS = Counter("roundtable_model_calls", "Model calls, by how they ended", ["job", "model", "outcome"])
MODEL_SECONDS = Histogram(
    "roundtable_model_seconds", "Time a model call took", ["job"], buckets=_CALL_BUCKETS
)
SPENT = Counter("roundtable_spent_usd", "Known cost of model calls")
JOBS_RUNNING = Gauge("roundtable_jobs_running", "Jobs under way in this process")
SLACK_CALLS = Counter("roundtable_slack_calls", "Slack API calls, by how they ended", ["method", "outcome"])
EDITS_DROPPED = Counter("roundtable_progress_edits_dropped", "Progress edits skipped to spare Slack's rate")
ACK_SECONDS = Histogram("roundtable_ack_seconds", "Time to acknowledge a request from Slack")
REDIS_FULL = Gauge("roundtable_redis_full", "1 while Redis refuses writes because it has reached maxmemory")
ERRORS = Counter("roundtable_errors", "Unexpected errors", ["where"])


def start_logging(level: int = logging.INFO) -> None:
    """One event a line on standard error: JSON, or readable columns on a terminal."""
    renderer = structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[structlog.processors.add_log_level, structlog.processors.TimeStamper("iso"), renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryHandler()], force=True)


def report(where: str, error: BaseException, **ids: str) -> None:
    """Log an unexpected error by its type and place. Its message is left out, since it may quote anything."""
    ERRORS.labels(where).inc()
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    trace = [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames]
    log.error("unexpected error", where=where, error=type(error).__name__, trace=trace, **ids)


class _LibraryHandler(logging.Handler):
    """Libraries log whole payloads, so only the place of a warning is passed on."""

    def emit(self, record: logging.LogRecord) -> None:
        facts: dict[str, Any] = {"logger": record.name, "place": f"{record.filename}:{record.lineno}"}
        if record.exc_info and record.exc_info[0]:
            facts["error"] = record.exc_info[0].__name__
        log.warning("library warning", **facts)
