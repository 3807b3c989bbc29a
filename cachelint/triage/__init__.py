"""Is the cache collapsing, and where? Counts, and a sample judged by rules: no model is loaded."""
