"""The fields of a log, and how each gateway's columns feed them."""
