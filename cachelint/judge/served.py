"""A hit whose request is not its origin's, with all that can speak for or against it."""

from typing import NamedTuple

from cachelint.judge.difference import Difference
from cachelint.judge.evidence.documents import Support
from cachelint.judge.evidence.evidence import WorkloadEvidence
from cachelint.judge.evidence.figures import Dependence
from cachelint.judge.evidence.slots import Reach
from cachelint.judge.evidence.values import Carried, carried_values
from cachelint.templates.parts import Role


class Served(NamedTuple):
    difference: Difference
    answer: str | None
    """`None` where a replay does not know the origin's own answer."""
    evidence: WorkloadEvidence

    def reaches(self) -> dict[str, Reach]:
        """For each slot that differs, whether it reaches the answer."""
        return {name: self._reach(name) for name in self.difference.slots}

    def support(self) -> Support:
        ours, theirs = self.difference.ours.documents, self.difference.theirs.documents
        return self.evidence.documents.support(ours, theirs, self.answer)

    def carried(self) -> Carried:
        return carried_values(self.difference, self.answer or "", self.evidence.fresh)

    def luck(self) -> float:
        """The chance that the answer is right although the question is another."""
        return self.evidence.fresh.chance_of_same_label(self.answer)

    def reveals_a_personal_slot(self) -> bool:
        """Its value, however the sentence is put, or a figure that goes with it."""
        return any(
            reach in (Reach.CARRIED, Reach.FIGURES) and self.evidence.people.is_personal_slot(name)
            for name, reach in self.reaches().items()
        )

    def _reach(self, name: str) -> Reach:
        difference, answer, evidence = self
        reach = evidence.slot(name).reach(*difference.slots[name], difference.texts[0], answer)
        if reach == Reach.CARRIED:
            return reach
        if difference.ours.roles[name] == Role.HARMLESS:
            return Reach.NONE
        if answer and evidence.figures.vary(answer, difference.origin):
            dependence = evidence.figures.dependence_on(name)
            if dependence == Dependence.FOLLOWS:
                return Reach.FIGURES
            if dependence == Dependence.UNKNOWN and reach == Reach.NONE:
                return Reach.UNKNOWN
        return reach
