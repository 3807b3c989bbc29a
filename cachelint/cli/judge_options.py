"""The options of the judge and its models, which most commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cachelint.cli.options import option, pairs
from cachelint.cli.output import warn

if TYPE_CHECKING:
    from cachelint.judge.settings import AuditSettings
    from cachelint.models.models import Models


@dataclass
class JudgeOptions:
    labels: Annotated[
        Path | None, option("--labels", "Answer keys, or verdicts on pairs.", "FILE")
    ] = None
    embedder: Annotated[
        str | None,
        option("--embedder", "A model, or column:NAME. Default: all-mpnet-base-v2.", "NAME|FOLDER"),
    ] = None
    embedder_url: Annotated[
        str | None, option("--embedder-url", "An OpenAI-compatible API that serves it.", "URL")
    ] = None
    no_model: Annotated[bool, option("--no-model", "Judge by labels and rules alone.")] = False
    max_model_pairs: Annotated[
        int, option("--max-model-pairs", "Past this many, the model reads a sample.", "N", min=1)
    ] = 10_000
    no_cache: Annotated[bool, option("--no-cache", "Keep no vectors or scores on disk.")] = False
    changes: Annotated[Path | None, option("--changes", "When each source_id changed.", "FILE")] = (
        None
    )
    erasures: Annotated[
        Path | None, option("--erasures", "When users or conversations were erased.", "FILE")
    ] = None
    max_age: Annotated[
        list[str] | None,
        option("--max-age", "For a content class, or for `default`.", "CLASS=SPAN"),
    ] = None
    strict: Annotated[
        list[str] | None,
        option("--strict", "A model, workload or class where every word counts.", "NAME"),
    ] = None
    part: Annotated[
        list[str] | None,
        option("--part", "Overrule the role of a gap in a template.", "WORKLOAD:GAP=ROLE"),
    ] = None
    workload_name: Annotated[
        list[str] | None, option("--workload-name", "Call a workload this.", "WORKLOAD=NAME")
    ] = None
    lookup_cost: Annotated[
        float | None, option("--lookup-cost", "Of one lookup. Default: 0.00001.", "USD", min=0)
    ] = None
    judge_url: Annotated[
        str | None, option("--judge-url", "An OpenAI-compatible API that labels a sample.", "URL")
    ] = None
    judge_model: Annotated[
        str | None, option("--judge-model", "The model to ask there.", "NAME")
    ] = None
    max_judge_calls: Annotated[
        int, option("--max-judge-calls", "The most calls to it.", "N", min=1)
    ] = 300

    @property
    def inputs(self) -> list[Path | None]:
        return [self.labels, self.changes, self.erasures]

    def settings(self) -> "AuditSettings":
        from cachelint.common.durations import parse_duration
        from cachelint.judge.settings import AuditSettings
        from cachelint.pipeline.policy import LOGGED_VECTORS

        ages = [each if "=" in each else f"default={each}" for each in self.max_age or ()]
        is_local = not (self.embedder_url or (self.embedder or "").startswith(LOGGED_VECTORS))
        return AuditSettings(
            labels=self.labels,
            changes=self.changes,
            erasures=self.erasures,
            max_age={
                name: parse_duration("--max-age", span)
                for name, span in pairs("--max-age", ages).items()
            },
            strict=tuple(self.strict or ()),
            parts=pairs("--part", self.part),
            workload_names=pairs("--workload-name", self.workload_name),
            lookup_cost=AuditSettings.lookup_cost if self.lookup_cost is None else self.lookup_cost,
            embedder=(self.embedder or AuditSettings.embedder) if is_local else None,
            use_model=not self.no_model,
            max_model_pairs=self.max_model_pairs,
            judge_url=self.judge_url or "",
            judge_model=self.judge_model or "",
            max_judge_calls=self.max_judge_calls,
        )

    @contextmanager
    def models(self) -> Iterator["Models"]:
        from cachelint.models.models import Models
        from cachelint.render.progress import show_progress

        models = Models(not self.no_cache, show_progress)
        yield models
        if models.store.failure:
            warn(models.store.failure)
