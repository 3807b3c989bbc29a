"""The results of every command, from one reading of the log."""
