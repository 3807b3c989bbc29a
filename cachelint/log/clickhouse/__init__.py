"""Logs in a ClickHouse table."""
