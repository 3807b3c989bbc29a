from cachelint.judge.pairs import Pairs, Skip
from cachelint.judge.rule import RuleResult


def crossed(pairs: Pairs, *names: str) -> RuleResult:
    """Wrong where two rows differ in a scope; unsure where only one of them names it."""
    if not set(names) <= pairs.traffic.scope.keys():
        raise Skip(f"--shared {names[0]} lets answers cross it")
    wrong = unsure = pairs.none
    for name in names:
        wrong = wrong | pairs.differs(pairs.traffic.scope[name])
        unsure = unsure | pairs.half_known(pairs.traffic.scope[name])
    return RuleResult(wrong=wrong, unsure=unsure)
