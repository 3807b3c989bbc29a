"""Hits beside their origins: the evidence that every rule reads."""

from collections import Counter
from collections.abc import Callable
from copy import copy
from functools import cached_property

import polars as pl

from cachelint.judge.cases import Result, Results, distinct_cases, where_number, where_text
from cachelint.judge.difference import Difference
from cachelint.judge.evidence.documents import Support
from cachelint.judge.evidence.evidence import Evidence
from cachelint.judge.evidence.fresh import is_label, whole_answer
from cachelint.judge.evidence.slots import Reach
from cachelint.judge.evidence.values import Carried
from cachelint.judge.served import Served
from cachelint.judge.settings import STRICT_CLASSES, AuditSettings
from cachelint.judge.unrelated import Relation, relations
from cachelint.log.traffic import Traffic
from cachelint.models.models import Models
from cachelint.models.token_window import TokenWindow
from cachelint.request.canonical import Answer, Request
from cachelint.text.personal_data import MAY_HOLD, Found, find_personal_data

_MARKED_STRICTNESS = 0.75


class Skip(Exception):
    """A rule cannot run. The message says what it needs."""

    columns: tuple[str, ...] = ()


class MissingColumns(Skip):
    """Nothing but logging these would let the rule run."""

    def __init__(self, *columns: str) -> None:
        super().__init__(f"log the column {' and '.join(columns)}")
        self.columns = columns


class Pairs:
    """Every method gives one value a pair. A test is false wherever its evidence is missing."""

    def __init__(
        self,
        frame: pl.DataFrame,
        traffic: Traffic,
        settings: AuditSettings,
        models: Models,
        evidence: Evidence,
    ) -> None:
        self.frame = frame
        self.traffic = traffic
        self.settings = settings
        self.models = models
        self.evidence = evidence
        self.mismatched = self.none
        """Known only to the rules that explain, which run once the verdicts are in."""

    def with_mismatched(self, mismatched: pl.Series) -> "Pairs":
        other = copy(self)
        other.mismatched = mismatched
        return other

    def hit(self, column: str) -> pl.Series:
        return self.traffic.rows[column].gather(self.frame["hit"])

    def origin(self, column: str) -> pl.Series:
        return self.traffic.rows[column].gather(self.frame["origin"])

    def differs(self, column: str) -> pl.Series:
        return (self.hit(column) != self.origin(column)).fill_null(False)

    def half_known(self, column: str) -> pl.Series:
        """One of the two rows has a value and the other has none."""
        has_origin = self.frame["origin"].is_not_null()
        return has_origin & (self.hit(column).is_null() != self.origin(column).is_null())

    @cached_property
    def none(self) -> pl.Series:
        return pl.repeat(False, len(self.frame), eager=True)

    @cached_property
    def age(self) -> pl.Series:
        """Of the entry when it was served. With an unknown origin, a lower bound."""
        return self.hit("timestamp") - self.origin("timestamp")

    @cached_property
    def workload(self) -> pl.Series:
        return self.traffic.workloads.gather(self.frame["hit"])

    @cached_property
    def marked_strict(self) -> pl.Series:
        names = [*STRICT_CLASSES, *self.settings.strict]
        names += [each.id for each in self.traffic.workload_list if any(map(each.is_called, names))]
        marks = (
            self.hit("content_class").str.to_lowercase(),
            self.hit("content_class"),
            self.hit("model"),
            self.workload,
        )
        return pl.select(
            pl.any_horizontal(each.is_in(names).fill_null(False) for each in marks)
        ).to_series()

    @cached_property
    def app(self) -> pl.Series:
        """Whose fresh answers speak for each pair. A hit's own model may be an alias."""
        apps = self.evidence.apps
        return apps.gather(self.frame["origin"]).fill_null(apps.gather(self.frame["hit"]))

    def strictness(self, among: pl.Series) -> pl.Series:
        """The chance that other wording alone changes the answer. Zero outside `among`."""
        learned = {
            app: self.evidence.of_app(app).strictness.chance
            for app in self.app.filter(among).drop_nulls().unique()
        }
        chance = self.app.replace_strict(learned, default=0.0, return_dtype=pl.Float64)
        marked = self.marked_strict * _MARKED_STRICTNESS
        return pl.select(pl.max_horizontal(chance, marked) * among).to_series()

    def is_strict(self, among: pl.Series) -> pl.Series:
        return self.strictness(among) > 0

    @cached_property
    def text_differs(self) -> pl.Series:
        return self.where_different(lambda each: each.text_differs)

    @cached_property
    def settings_differ(self) -> pl.Series:
        return self.where_different(lambda each: each.hit.settings != each.origin.settings)

    @cached_property
    def context_differs(self) -> pl.Series:
        """In a slot or in the documents."""
        return self.where_different(lambda each: each.slots or each.documents_differ)

    @cached_property
    def relation(self) -> pl.Series:
        """A `Relation` for each pair whose requests differ."""
        served = Counter(self.difference_number.filter(self.frame["stratum"] == 0).drop_nulls())
        found = pl.Series(relations(self.differences, served), dtype=pl.UInt8)
        return found.gather(self.difference_number).fill_null(Relation.RELATED)

    @property
    def proven_unrelated(self) -> pl.Series:
        return (self.relation == Relation.UNRELATED) & (self.luck == 0)

    @property
    def unrelated(self) -> pl.Series:
        return self.relation >= Relation.LIKELY_UNRELATED

    @cached_property
    def reaches(self) -> Results[dict[str, Reach]]:
        """For each slot that differs, whether it reaches the answer."""
        return self.examine(Served.reaches, self.where_different(lambda each: each.slots))

    @cached_property
    def supports(self) -> Results[Support]:
        """Whether the hit's documents support the answer, where they differ from the origin's."""
        return self.examine(
            Served.support, self.where_different(lambda each: each.documents_differ)
        )

    @cached_property
    def carried(self) -> Results[Carried]:
        # A pair that is proven unrelated needs no more evidence, unless it may be a leak too.
        return self.examine(Served.carried, ~self.proven_unrelated | self.differs("user"))

    @cached_property
    def luck(self) -> pl.Series:
        short = self.where_answer(lambda answer: is_label(whole_answer(answer)), self.text_differs)
        found = self.examine(Served.luck, short)
        return pl.Series(found.results, dtype=pl.Float64).gather(found.numbers).fill_null(0)

    def served(self, at: int) -> Served:
        """The pair in this place, whose two requests must differ."""
        difference, answer_number, app = self._cases[at]
        return Served(
            self.differences[difference],
            None if answer_number is None else whole_answer(self.traffic.answers[answer_number]),
            self.evidence.of_app(app),
        )

    @cached_property
    def _cases(self) -> list[tuple[int, int | None, int]]:
        return list(zip(self.difference_number, self.frame["answer_number"], self.app, strict=True))

    def examine(self, test: Callable[[Served], Result], among: pl.Series) -> Results[Result]:
        """Run `test` once for each distinct difference and answer."""
        columns = [self.difference_number, self.frame["answer_number"], self.app]
        firsts, numbers = distinct_cases(columns, among & self.difference_number.is_not_null())
        return Results([test(self.served(at)) for at in firsts], numbers)

    def where_values(
        self, test: Callable[..., object], columns: list[pl.Series], among: pl.Series
    ) -> pl.Series:
        """Run `test` once for each distinct row of these columns."""
        firsts, numbers = distinct_cases(columns, among)
        return where_number(numbers, None, lambda at: test(*(each[firsts[at]] for each in columns)))

    def token_window(self) -> TokenWindow:
        if not self.settings.use_model:
            raise Skip("drop --no-model")
        if self.settings.embedder is None:
            raise Skip("give a local --embedder")
        return self.models.token_window(self.settings.embedder)

    @cached_property
    def differences(self) -> list[Difference]:
        """One for each distinct pair of requests that are not the same."""
        requests, extractions = self.traffic.requests, self.traffic.extractions
        return [
            Difference(requests[hit], requests[origin], extractions[hit], extractions[origin])
            for hit, origin in self._distinct.iter_rows()
        ]

    @cached_property
    def difference_number(self) -> pl.Series:
        """Each pair's place in `differences`."""
        numbered = self._distinct.with_row_index("number")
        return self._requests.join(
            numbered, on=["hit", "origin"], how="left", maintain_order="left"
        )["number"]

    def where_different(
        self, test: Callable[[Difference], object], among: pl.Series | None = None
    ) -> pl.Series:
        return where_number(self.difference_number, among, lambda at: test(self.differences[at]))

    def where_request(
        self, test: Callable[[Request], object], among: pl.Series | None = None
    ) -> pl.Series:
        return where_number(self.hit("request"), among, lambda at: test(self.traffic.requests[at]))

    def where_answer(
        self, test: Callable[[Answer], object], among: pl.Series | None = None
    ) -> pl.Series:
        return where_number(
            self.frame["answer_number"], among, lambda at: test(self.traffic.answers[at])
        )

    def where_served(
        self, test: Callable[[Request, Request | None, Answer | None], object], among: pl.Series
    ) -> pl.Series:
        """A test on the hit's request, the origin's and the answer together."""
        requests, answers = self.traffic.requests, self.traffic.answers

        def passes(hit: int, origin: int | None, answer_number: int | None) -> object:
            return test(
                requests[hit],
                None if origin is None else requests[origin],
                None if answer_number is None else answers[answer_number],
            )

        columns = [self._requests["hit"], self._requests["origin"], self.frame["answer_number"]]
        return self.where_values(passes, columns, among & columns[0].is_not_null())

    def answer_matches(self, pattern: str, among: pl.Series | None = None) -> pl.Series:
        answers = self.traffic.answers
        return where_text(self.frame["answer_number"], among, lambda at: answers[at].text, pattern)

    def question_matches(self, pattern: str, among: pl.Series | None = None) -> pl.Series:
        requests = self.traffic.requests
        return where_text(self.hit("request"), among, lambda at: requests[at].question, pattern)

    def where_answer_reveals(
        self, test: Callable[[Found, Request | None, Answer], object]
    ) -> pl.Series:
        """A test on each piece of personal data in the answer that the hit did not send itself."""

        def reveals(hit: Request, origin: Request | None, answer: Answer | None) -> bool:
            return answer is not None and any(
                found.text not in hit.whole_text and test(found, origin, answer)
                for found in find_personal_data(answer.text)
            )

        return self.where_served(reveals, self._may_hold_personal_data)

    @cached_property
    def _may_hold_personal_data(self) -> pl.Series:
        return self.answer_matches(MAY_HOLD)

    @cached_property
    def _requests(self) -> pl.DataFrame:
        return pl.DataFrame({"hit": self.hit("request"), "origin": self.origin("request")})

    @cached_property
    def _distinct(self) -> pl.DataFrame:
        return self._requests.filter(self.differs("request_key")).unique(maintain_order=True)
