"""Logs in PostgreSQL and SQLite."""
