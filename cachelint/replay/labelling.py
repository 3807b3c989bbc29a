"""`cachelint label`: a sample of the logged hits, or of a replay's, and the labels given to it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from cachelint.audit.comparison.requests import Comparison, compare_logged
from cachelint.errors import NoEvidenceError
from cachelint.judge.judge import Judge, Judgement
from cachelint.judge.pairing import logged_pairs
from cachelint.judge.rates import Rate, rate_of
from cachelint.labels.labels import Labels
from cachelint.labels.sampling import draw
from cachelint.pipeline.policy import Policy
from cachelint.replay.replay import independent_verdicts
from cachelint.replay.trial import Trial
from cachelint.request.canonical import Answer
from cachelint.text.personal_data import Masker


@dataclass(frozen=True)
class Question:
    number: int
    request_id: str
    origin_id: str
    comparison: Comparison
    answer: str


class Labelling:
    def __init__(self, judge: Judge, policy: Policy | None, count: int, seed: int = 0) -> None:
        self._judge, self._policy, self._seed = judge, policy, seed
        self._pairs = Trial(policy, judge).run().pairs if policy else logged_pairs(judge.traffic)
        if self._pairs.is_empty():
            raise NoEvidenceError("There are no hits to label. Widen --since.")
        self.judgement = self._judged_by(judge)
        self.sample = draw(self.judgement.verdicts, judge.labels, count, seed)
        self.waiting = self.sample.filter(~pl.col("is_done"))
        self._given: list[tuple[bool | None, str]] = []

    def questions(self, masked: bool = False) -> Iterator[Question]:
        """Of the pairs that have no label yet. `masked` is for texts that leave the terminal."""
        pairs, traffic = self.judgement.pairs, self._judge.traffic
        waiting = self.waiting["pair"]
        columns = (pairs.origin("request"), pairs.hit("request"), pairs.frame["answer_number"])
        rows = zip(*(each.gather(waiting) for each in columns), strict=True)
        first = len(self.sample) - len(waiting) + 1
        for at, (origin, hit, answer_number) in enumerate(rows):
            mask = Masker(traffic.slot_values(origin, hit)).mask if masked else None
            answer = "" if answer_number is None else _as_text(traffic.answers[answer_number])
            yield Question(
                first + at,
                self.waiting["request_id"][at],
                self.waiting["origin_id"][at],
                compare_logged(traffic, origin, hit, mask),
                mask(answer) if mask else answer,
            )

    def record(self, correct: bool | None, labelled_by: str) -> None:
        """For the next question."""
        self._given.append((correct, labelled_by))

    def labels(self) -> pl.DataFrame:
        """The sample so far, with the probabilities that it has at this size."""
        done = len(self.sample) - len(self.waiting)
        sample = draw(
            self.judgement.verdicts, self._judge.labels, done + len(self._given), self._seed
        )
        given = [(None, None)] * done + self._given
        answers = pl.DataFrame(
            given, {"correct": pl.Boolean, "labelled_by": pl.String}, orient="row"
        )
        return sample.drop("pair", "is_done").hstack(answers)

    def rate(self, labels: Path | None) -> Rate:
        judge = self._judge.with_labels(Labels.of_log(labels, self._judge.traffic.rows))
        return rate_of(self._judged_by(judge).verdicts)

    def _judged_by(self, judge: Judge) -> Judgement:
        if self._policy:
            return independent_verdicts(self._policy, judge, self._pairs, ask_llm=False)
        return judge.judge(self._pairs)


def _as_text(answer: Answer) -> str:
    return "\n".join(filter(None, [answer.text, *answer.tool_calls]))
