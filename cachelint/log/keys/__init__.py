"""A log too large to parse, reduced to hashes. Equal bytes prove sameness, and no more."""
