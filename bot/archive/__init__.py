"""Roundtables as files: the record on disk, the git archive, and exports."""
