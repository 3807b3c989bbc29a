"""How a view ends: its notes, in brief unless --verbose is given, and the next command."""

from collections.abc import Sequence
from typing import NamedTuple

from cachelint.render.view import Block, Lines, Paragraph, Span
from cachelint.render.words import counted, listing


class Note(NamedTuple):
    text: str
    brief: str = ""
    """What is said without --verbose. A note that limits the verdict must have one."""


def note_blocks(notes: Sequence[Note], verbose: bool, folded: str) -> list[Block]:
    """`folded` names what else --verbose would show."""
    if verbose:
        return [Paragraph(Span(note.text, "dim")) for note in notes]
    sentences = [note.brief for note in notes if note.brief]
    if folded:
        sentences.append(f"--verbose has {folded}.")
    return [Paragraph(Span(" ".join(sentences), "dim"))] if sentences else []


def skipped_rules_phrase(rules: Sequence[str]) -> str:
    return f"{counted(len(rules), 'skipped rule')} ({listing(rules)})"


def skipped_rules_note(rules: Sequence[str]) -> Note:
    return Note(
        f"Skipped: {listing(rules, len(rules))}. `cachelint audit --verbose` says what each needs.",
        f"Not checked: {skipped_rules_phrase(rules)}.",
    )


def next_blocks(purpose: str, *commands: str) -> list[Block]:
    return [Paragraph(f"Next, {purpose}:"), Lines([[f"  {command}"] for command in commands])]
