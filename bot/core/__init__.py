"""What every package uses: stored values, notices, errors, translation and formatting."""
