"""What any program needs: durations, percentages, TOML, progress and whole-file writes."""
