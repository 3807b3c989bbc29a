from cachelint.judge.pairs import Served


def carries_a_personal_slot(served: Served) -> bool:
    """However the sentence is put."""
    difference, answer, evidence = served
    return answer is not None and any(
        evidence.slot(name).carried(*values, answer) and evidence.people.is_personal_slot(name)
        for name, values in difference.slots.items()
    )
