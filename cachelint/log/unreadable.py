"""Rows that could not be read. They are counted and shown, and never pass for clean."""

from dataclasses import dataclass


@dataclass
class Unreadable:
    rows: int = 0
    first_reason: str = ""

    def add(self, reason: str, rows: int = 1) -> None:
        self.rows += rows
        self.first_reason = self.first_reason or reason
