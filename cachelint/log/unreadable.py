"""Rows that could not be read. They are counted and shown, and never pass for clean."""

from dataclasses import dataclass, field


@dataclass
class Unreadable:
    rows: int = 0
    first_reason: str = ""
    cut_rows: int = 0
    """Not among `rows`: they were read, but have only part of their request or answer."""
    _rows_of_body: dict[int, int] = field(default_factory=dict, repr=False, compare=False)

    def add(self, reason: str, rows: int = 1) -> None:
        self.rows += rows
        self.first_reason = self.first_reason or reason

    def saw_cut(self, rows: int) -> None:
        """Of one reading, which may be of a sample. Another would meet the same rows again."""
        self.cut_rows = max(self.cut_rows, rows)

    def add_body(self, body: str, reason: str, rows: int = 1) -> None:
        """Each reading of a log meets its bodies again, and must not count their rows again."""
        counted = self._rows_of_body.get(hash(body), 0)
        if rows > counted:
            self._rows_of_body[hash(body)] = rows
            self.add(reason, rows - counted)
