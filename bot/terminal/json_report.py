"""`--json`: one JSON object on standard output, however the command ends. All else goes to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from bot.api.result_parts import Error, Shape
from bot.core.errors import Refusal, SetupError
from bot.text.credentials import redact

if TYPE_CHECKING:
    from bot.api.result import Result
    from bot.table.public_view import PublicView


class Failed(Shape):
    """An error alone, in the form that the HTTP API gives it."""

    error: Error | None


@dataclass
class Report:
    """What a command has come to so far. A search that failed has no `total`, so it cannot pass for one without hits."""

    error: Error | None = None
    found: Shape | None = None

    def fail(self, code: str, message: str) -> None:
        """The first cause is kept. A message can repeat what was typed, so credentials are masked."""
        self.error = self.error or Error(code=code, message=redact(message))

    @property
    def result(self) -> Shape:
        return self.found or Failed(error=self.error)


@dataclass
class AskReport(Report):
    """The report of `ask`, which is a result even if there is no roundtable."""

    view: "PublicView | None" = None
    record: Path | None = None

    @property
    def result(self) -> "Result":
        from bot.api.result import Links, Result  # Here, so that `ask` without --json starts sooner.

        if self.view is None:
            return Result(stage="refused", error=self.error)
        result = Result.of(self.view, Links(record=str(self.record) if self.record else None))
        return result.model_copy(update={"error": result.error or self.error})


@contextmanager
def printing_json(report: Report) -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr):
            yield
    except KeyboardInterrupt:
        report.fail("interrupted", "Interrupted.")
        raise
    except (Refusal, SetupError) as error:
        report.fail("invalid" if isinstance(error, Refusal) else "setup", str(error))
        raise
    except Exception as error:
        report.fail(
            "internal", f"Roundtable failed with {type(error).__name__}. Standard error has the cause."
        )
        raise
    finally:
        print_json(report.result)


def print_json(body: Shape) -> None:
    """JSON is UTF-8 whatever the locale is."""
    sys.stdout.flush()
    sys.stdout.buffer.write(f"{body.model_dump_json(indent=2)}\n".encode())
    sys.stdout.buffer.flush()
