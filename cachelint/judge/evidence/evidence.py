"""The evidence of each workload of a log, gathered when it is first asked for."""

from functools import cache, cached_property

import polars as pl

from cachelint.judge.evidence.documents import DocumentEvidence
from cachelint.judge.evidence.figures import FigureEvidence
from cachelint.judge.evidence.fresh import (
    FEWEST_TO_LEARN_FROM,
    FreshAnswer,
    FreshAnswers,
    whole_answer,
)
from cachelint.judge.evidence.people import Call, People
from cachelint.judge.evidence.predictions import AnswerPredictor
from cachelint.judge.evidence.slots import SlotEvidence
from cachelint.judge.evidence.strictness import Strictness, strictness_of
from cachelint.log.traffic import Traffic
from cachelint.models.models import Models
from cachelint.models.verifier import ENGLISH, MULTILINGUAL
from cachelint.text.language import is_english

MAX_FRESH_ANSWERS = 4_000
_MAX_REQUESTS = 20_000
_TEXTS_TO_TELL_THE_LANGUAGE = 100


class WorkloadEvidence:
    def __init__(self, traffic: Traffic, rows: pl.DataFrame) -> None:
        self._traffic = traffic
        self._rows = rows
        self.slot = cache(self._slot)
        self.predictor = cache(self._predictor)

    @cached_property
    def fresh(self) -> FreshAnswers:
        """A cached answer taken for a fresh one would vouch for the very hit that is in doubt."""
        traffic = self._traffic
        misses = (
            self._rows.filter(~pl.col("cache_hit"), ~pl.col("unflagged"))
            .drop_nulls("answer_number")
            .unique("request_key", keep="first", maintain_order=True)
            # By hash, so that a sample favours no time, and the order of the rows changes nothing.
            .sort("request_key")
            .head(MAX_FRESH_ANSWERS)
        )
        return FreshAnswers(
            [
                FreshAnswer(traffic.requests[at], traffic.extractions[at], whole_answer(answer))
                for at, answer_number in misses.select("request", "answer_number").iter_rows()
                if not (answer := traffic.answers[answer_number]).is_broken
            ]
        )

    @cached_property
    def strictness(self) -> Strictness:
        return strictness_of(self.fresh)

    @cached_property
    def is_english(self) -> bool:
        """Of a whole workload this can be told, where a few words with a typing error mislead."""
        numbers = self._rows["request"].unique().sort().head(_TEXTS_TO_TELL_THE_LANGUAGE)
        texts = [self._traffic.extractions[at].variable_text for at in numbers]
        joined = [
            " ".join(text[:50] for text in texts[at : at + 4]) for at in range(0, len(texts), 4)
        ]
        return len(texts) >= FEWEST_TO_LEARN_FROM and all(map(is_english, joined))

    @cached_property
    def figures(self) -> FigureEvidence:
        return FigureEvidence(self.fresh)

    def _slot(self, name: str) -> SlotEvidence:
        return SlotEvidence(self.fresh, name, self.people.is_personal_slot(name))

    def _predictor(self, models: Models) -> AnswerPredictor | None:
        """`None` unless the answers take a few forms, and the misses show which."""
        if not self.strictness.has_few_forms:
            return None
        reader = ENGLISH if self.is_english else MULTILINGUAL
        examples = self.fresh.examples
        predictor = AnswerPredictor(
            [each.question for each in examples],
            [each.answer for each in examples],
            # Every prediction rests on all the vectors, so none could be rechecked alone.
            models.embedder(reader.embedder).embed,
        )
        return predictor if predictor.is_skilled else None

    @cached_property
    def documents(self) -> DocumentEvidence:
        numbers = self._rows["request"].gather_every(1 + len(self._rows) // _MAX_REQUESTS)
        return DocumentEvidence(self._traffic.extractions[at].documents for at in numbers)

    @cached_property
    def people(self) -> People:
        traffic = self._traffic
        calls = self._rows.select("user", "request").unique(maintain_order=True).head(_MAX_REQUESTS)
        return People(
            [
                Call(user, traffic.requests[at], traffic.extractions[at])
                for user, at in calls.iter_rows()
            ]
        )


class Evidence:
    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._of_app: dict[int, WorkloadEvidence] = {}

    @cached_property
    def apps(self) -> pl.Series:
        """A number for each row. Requests with no template at all are told apart by their model."""
        traffic = self._traffic
        is_bare = pl.Series(
            [
                not (parts.has_scaffold or parts.has_json or request.system_text)
                for request, parts in zip(traffic.requests, traffic.extractions, strict=True)
            ],
            dtype=pl.Boolean,
        )
        model = pl.when(is_bare.gather(traffic.rows["request"])).then("model")
        app = pl.struct(traffic.workloads, model).rank("dense")
        return traffic.rows.select(app=pl.when(pl.col("request").is_not_null()).then(app))["app"]

    def of_app(self, app: int) -> WorkloadEvidence:
        if app not in self._of_app:
            self._of_app[app] = WorkloadEvidence(self._traffic, self._rows[self._row_numbers[app]])
        return self._of_app[app]

    @cached_property
    def _rows(self) -> pl.DataFrame:
        names = ("request", "request_key", "answer_number", "cache_hit", "unflagged", "user")
        return self._traffic.rows.select(names)

    @cached_property
    def _row_numbers(self) -> dict[int, list[int]]:
        return dict(self.apps.to_frame().with_row_index().group_by("app").agg("index").iter_rows())
