"""The findings that the verdicts on a log's hits add up to."""
