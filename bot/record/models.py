"""What a roundtable's state keeps of its record."""

from pydantic import BaseModel


class RecordFields(BaseModel):
    """How far the record in the thread and the one in the git archive have kept up."""

    record_edition: int = 0  # Number of times that an upload of the record was requested.
    record_covers: int = -1  # Number of events included in the record that was last uploaded.
    record_fingerprint: str | None = None  # The `progress_fingerprint` at that upload. Format 1 has none.
    adr_edition: int = 0  # Number of times that someone asked for the ADR.
    archive_wanted: int = 0  # Number of commits to the git archive that were requested.
    archive_done: int = 0  # Number of those requests that have been dealt with.
    archive_skipped: int = 0  # Number of those that led to no commit, because the roundtable is private.
    archive_failing: bool = False

    @property
    def needs_archive_commit(self) -> bool:
        """Whether an `archive` job is needed, if the config names an archive."""
        return self.archive_done < self.archive_wanted

    @property
    def is_in_archive(self) -> bool:
        return self.archive_done > self.archive_skipped

    @property
    def record_to_upload(self) -> int | None:
        """The edition of the record that the thread should hold. Delivery uploads it, if it has not yet."""
        return self.record_edition or None
