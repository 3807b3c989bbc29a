"""Whether a workload's answer changes whenever its question does, or takes a few forms."""

from statistics import median
from typing import NamedTuple

import numpy as np

from cachelint.judge.evidence.fresh import FEWEST_TO_LEARN_FROM, FreshAnswers
from cachelint.text.terms import is_number

_EXAMPLES_READ = 400
_EXAMPLES_PROBED = 60
_LIKE_ANSWERS = 0.4
_FEW_FORMS_SHARE = 0.5
# Below this, an answer only repeats a few words of its question, as any answer does.
_STRICT_FROM = 0.5
_CHANCE_IF_AS_LONG = 0.9
# A query or a sum can be asked in other words, though seldom by chance.
_CHANCE_IF_MADE_OF_IT = 0.7
_MOST_GRADES = 10


class Strictness(NamedTuple):
    chance: float = 0.0
    """That other wording alone changes the answer."""
    has_few_forms: bool = False


def strictness_of(fresh: FreshAnswers) -> Strictness:
    """A translation is as long as its text. A query, a sum or a summary is made of its words."""
    distinct = {each.question: at for at, each in enumerate(fresh.examples)}
    numbers = list(distinct.values())[:_EXAMPLES_READ]
    if len(numbers) < FEWEST_TO_LEARN_FROM:
        return Strictness()
    if len({fresh.examples[at].answer for at in numbers}) <= len(numbers) / 3:
        return Strictness(has_few_forms=not _are_results(fresh, numbers))
    probed = numbers[:_EXAMPLES_PROBED]
    recurring = sum(_answer_recurs(fresh, at, numbers) for at in probed)
    recur = recurring >= _FEW_FORMS_SHARE * len(probed) and not _are_results(fresh, numbers)
    if _length_correlation(fresh, numbers) >= _STRICT_FROM:
        chance = _CHANCE_IF_AS_LONG
    elif _share_from_question(fresh, numbers) >= _STRICT_FROM:
        chance = _CHANCE_IF_MADE_OF_IT
    else:
        return Strictness(has_few_forms=recur)
    # Where the signs disagree, nothing is learned, and the pair alone decides.
    return Strictness() if recur else Strictness(chance)


def _are_results(fresh: FreshAnswers, numbers: list[int]) -> bool:
    """Bare figures recur by chance, unless they are a few grades."""
    answers = [fresh.answer_terms[at] for at in numbers]
    figures = [terms for terms in answers if all(map(is_number, terms))]
    return len(figures) > len(answers) / 2 and len(set(figures)) > _MOST_GRADES


def _answer_recurs(fresh: FreshAnswers, at: int, numbers: list[int]) -> bool:
    """Did another question get much the same answer, beyond what the two questions share?"""
    answers, questions = fresh.answer_terms, fresh.question_terms
    for other in numbers:
        if other == at:
            continue
        alike = fresh.answer_rarity.overlap(answers[at], answers[other])
        if alike >= _LIKE_ANSWERS and alike > fresh.question_rarity.overlap(
            questions[at], questions[other]
        ):
            return True
    return False


def _length_correlation(fresh: FreshAnswers, numbers: list[int]) -> float:
    """The share of the variance in the answers' length that the questions' length explains."""
    examples = [fresh.examples[at] for at in numbers]
    lengths = np.log1p(
        [[len(each.question.encode()), len(each.answer.encode())] for each in examples]
    )
    if (np.ptp(lengths, axis=0) == 0).any():
        return 0.0
    return max(float(np.corrcoef(lengths.T)[0, 1]), 0.0) ** 2


def _share_from_question(fresh: FreshAnswers, numbers: list[int]) -> float:
    weight = fresh.answer_rarity.weight
    return median(
        weight(fresh.answer_terms[at] & fresh.question_terms[at])
        / (weight(fresh.answer_terms[at]) or 1)
        for at in numbers
    )
