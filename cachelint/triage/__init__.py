"""Is the cache collapsing, and where? Counting and wording only: no model is loaded."""
