"""What each gap of a template is for, told from the values that it takes."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from cachelint.templates.documents import recombine
from cachelint.templates.parts import EARLIER, WHOLE_QUESTION, Gaps, Role, is_in_system
from cachelint.text.values import is_stamp
from cachelint.text.wording import UNSPACED

_MEMBERS_READ = 600
_FREE_TEXT_WORDS = 4
_LONGEST_SLOT_WORDS = 9
_SHORTEST_DOCUMENT_WORDS = 12
_MOST_VERSIONS = 6
_MANY_VALUES = 8
# About two characters of an unspaced script say as much as a word.
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")


@dataclass
class _Gap:
    name: str
    values: list[tuple[str, ...]]
    """The distinct ones. A path into a JSON array holds several texts at once."""

    @cached_property
    def texts(self) -> list[str]:
        return [text for text in map("\n".join, self.values) if text]

    @cached_property
    def words(self) -> float:
        """Of a typical value. An identifier or a date has many parts, but few spaces."""
        lengths = [max(len(_WORD.findall(text[:2000])) for text in each) for each in self.values]
        return fmean([length for length in lengths if length] or [0])

    @cached_property
    def is_stamp(self) -> bool:
        return self.words <= _LONGEST_SLOT_WORDS and all(map(is_stamp, self.texts))

    @cached_property
    def recombines(self) -> bool:
        return recombine(self.texts)

    @property
    def is_long(self) -> bool:
        return self.words >= _SHORTEST_DOCUMENT_WORDS

    @property
    def has_many_values(self) -> bool:
        return len(self.values) > _MOST_VERSIONS


def learn_roles(members: Sequence[Gaps], is_bare: bool) -> dict[str, Role]:
    """`is_bare` is for a user's message with no template. A gap left out never varies."""
    members = members[:_MEMBERS_READ]
    gaps = _varying_gaps(members)
    documents = _pooled_documents(gaps)
    roles = dict.fromkeys(_questions(gaps, documents, members, is_bare), Role.QUESTION)
    questions = set(roles)
    for gap in gaps:
        if gap.name in questions:
            roles[gap.name] = _question_role(gap) if len(questions) == 1 else Role.QUESTION
        elif gap.name in documents or _holds_documents(gap, len(members)):
            roles[gap.name] = Role.DOCUMENTS
        elif gap.name != EARLIER:
            roles[gap.name] = Role.TEMPLATE if _holds_instructions(gap) else Role.SLOT
    return roles | _beside_documents(roles)


def _varying_gaps(members: Sequence[Gaps]) -> list[_Gap]:
    values: defaultdict[str, dict[tuple[str, ...], None]] = defaultdict(dict)
    for member in members:
        for name, texts in member.items():
            values[name][tuple(texts)] = None
    return [_Gap(name, list(found)) for name, found in values.items() if len(found) > 1]


def _pooled_documents(gaps: list[_Gap]) -> set[str]:
    """A numbered list has a gap for each document, and the same texts turn up in all of them."""
    free = [gap for gap in gaps if gap.words >= _FREE_TEXT_WORDS]
    gaps_holding = Counter(text for gap in free for text in gap.texts)
    pooled = {
        gap.name
        for gap in free
        if sum(gaps_holding[text] > 1 for text in gap.texts) >= len(gap.texts) / 4
    }
    # Two texts to compare can come from one pool too, but then nothing else is asked.
    return pooled if len(pooled) < len(free) else set()


def _questions(
    gaps: list[_Gap], documents: set[str], members: Sequence[Gaps], is_bare: bool
) -> list[str]:
    gaps = [gap for gap in gaps if gap.name not in documents and not gap.is_stamp]
    gaps = [gap for gap in gaps if gap.name != EARLIER]
    # The system prompt holds the question only if nothing else varies.
    in_message = [gap for gap in gaps if not is_in_system(gap.name)]
    in_system = [gap for gap in gaps if gap.words > _LONGEST_SLOT_WORDS or _is_phrase(gap)]
    if is_bare and (in_message or not in_system):
        return [WHOLE_QUESTION]
    gaps = in_message or in_system
    free = [gap for gap in gaps if gap.words >= _FREE_TEXT_WORDS]
    phrases = [gap for gap in gaps if _is_phrase(gap)]
    candidates = [gap for gap in free if not gap.recombines] or [
        gap for gap in phrases if not gap.recombines
    ]
    candidates = candidates or _beside_or_among_documents(gaps, free)
    if not candidates:
        return []
    # A passage that stands beside a far shorter text is what that one is answered from.
    shortest = min((gap.words for gap in candidates if gap.has_many_values), default=0)
    candidates = [
        gap for gap in candidates if not (shortest and gap.is_long and gap.words > 3 * shortest)
    ]
    # What comes back with question after question would drown them, if embedded with them.
    asked = {tuple(tuple(each.get(gap.name, ())) for gap in candidates) for each in members}
    fresh = [gap for gap in candidates if len(gap.values) >= 0.8 * len(asked)]
    fresh = fresh or [max(candidates, key=lambda gap: (len(gap.values), -gap.words))]
    return [gap.name for gap in fresh]


def _beside_or_among_documents(gaps: list[_Gap], documents: list[_Gap]) -> list[_Gap]:
    """Where all free text is documents, the question is a line of them, or a short value."""
    if shared := [gap for gap in documents if _question_role(gap) != Role.QUESTION]:
        return shared[:1]
    short = [gap for gap in gaps if gap.words < _FREE_TEXT_WORDS and gap.has_many_values]
    if documents and short:
        return [max(short, key=lambda gap: len(gap.values))]
    return sorted(documents, key=lambda gap: gap.words)[:1]


def _is_phrase(gap: _Gap) -> bool:
    """Short values are a question only if they are too many for a category, and no names."""
    is_lower = sum(text != text.title() for text in gap.texts) > len(gap.texts) / 2
    return gap.words >= 1.5 and len(gap.values) >= _MANY_VALUES and is_lower


def _question_role(gap: _Gap) -> Role:
    """Documents and a question with only a line break between them share a gap."""
    if gap.name.startswith("$") or not (gap.is_long and gap.recombines):
        return Role.QUESTION
    lines = [text.split("\n") for text in gap.texts]
    if min(map(len, lines)) < 3:
        return Role.QUESTION
    middle = {line for each in lines for line in each[1:-1]}

    def is_question(end: int) -> bool:
        own = [each[end] for each in lines if each[end] not in middle]
        return len(own) > 0.9 * len(lines) and len(set(own)) > _MOST_VERSIONS

    if is_question(0) == is_question(-1):
        return Role.QUESTION
    return Role.QUESTION_THEN_DOCUMENTS if is_question(0) else Role.DOCUMENTS_THEN_QUESTION


def _holds_documents(gap: _Gap, members: int) -> bool:
    if gap.words >= _FREE_TEXT_WORDS and gap.recombines:
        return True
    if gap.name == EARLIER:
        # Unless nearly every request has such a message, it is somebody's previous turn.
        return gap.is_long and len(gap.texts) == len(gap.values) > members / 10 > 1
    return gap.is_long and gap.has_many_values


def _holds_instructions(gap: _Gap) -> bool:
    if gap.is_stamp:
        return False
    if is_in_system(gap.name):
        return gap.words > _FREE_TEXT_WORDS and not gap.has_many_values
    return gap.words >= _FREE_TEXT_WORDS


def _beside_documents(roles: dict[str, Role]) -> dict[str, Role]:
    """In a JSON array of documents, the ids, titles and scores belong to them."""
    arrays = {
        name.partition("[]")[0]
        for name, role in roles.items()
        if role == Role.DOCUMENTS and "[]" in name
    }
    return {
        name: Role.DOCUMENTS
        for name, role in roles.items()
        if name.partition("[]")[0] in arrays and role != Role.QUESTION
    }
