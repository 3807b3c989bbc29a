"""Logs in Parquet, JSON and CSV files."""
