"""Two requests compared part by part, for people to read."""
