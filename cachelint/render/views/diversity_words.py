"""What `diversity` found, in a sentence, and what it could not look at."""

from cachelint.log.grouping import BEFORE, PERIOD
from cachelint.log.window import show_time
from cachelint.render.words import counted, listing
from cachelint.triage.diversity import Diversity, Group
from cachelint.triage.status import Precision, Status

MARKS = {Precision.EXACT: "", Precision.UPPER_BOUND: "<=", Precision.ESTIMATE: "~"}
_IN_WORDS = {Precision.EXACT: "", Precision.UPPER_BOUND: "up to ", Precision.ESTIMATE: "about "}


def diversity_sentence(result: Diversity) -> tuple[str, str]:
    """What is wrong and since when, and the command to run next."""
    if result.split_at is None:
        return _sentence(result, result.groups)
    before = [group for group in result.groups if group.group[PERIOD] == BEFORE and group.hits]
    was = f"Before {show_time(result.split_at)}, no hit was served."
    if before:
        status = min((group.status for group in before), key=lambda each: each.rank)
        names = _names(result, [group for group in before if group.status == status])
        was = f"Before {show_time(result.split_at)}, the status was {status} for {names}."
    if not result.current:
        return (
            f"{was} No hit came after it, so nothing shows a change; look again with",
            "diversity",
        )
    sentence, command = _sentence(result, result.current)
    active = set(map(result.subject, result.current))
    if silent := [
        group
        for group in before
        if group.status == Status.COLLAPSED and result.subject(group) not in active
    ]:
        was += f" No later hit shows whether that holds for {_names(result, silent)}."
    return f"{was} After it: {sentence[0].lower()}{sentence[1:]}", command


def _sentence(result: Diversity, groups: list[Group]) -> tuple[str, str]:
    if collapsed := [group for group in groups if group.status == Status.COLLAPSED]:
        return (
            f"The cache has collapsed for {_names(result, collapsed)}: {_differing(collapsed)}, "
            f"and {_shown_wrong(collapsed)}; list the entries to evict with",
            "collapse",
        )
    if suspects := [group for group in groups if group.may_hide_a_collapse]:
        most = max(group.most_requests_on_an_entry for group in suspects)
        return (
            f"The cache may have collapsed for {_names(result, suspects)}: one answer went to "
            f"{counted(most, 'different request')}, and none of those hits could be judged; "
            "list such entries with",
            "collapse",
        )
    if differing := [group for group in groups if group.differing_hits]:
        found = f"for {_names(result, differing)}, {_differing(differing)}"
        if any(group.wrong_hits for group in differing):
            return (
                f"Some hits are wrong, though too few to call it a collapse: {found}, and "
                f"{_shown_wrong(differing)}; find out why with",
                "audit",
            )
        return (
            f"No collapse found, but this is no all-clear: {found}; "
            "find out how many were wrong with",
            "audit",
        )
    if uncleared := [group for group in groups if group.uncleared_repeats]:
        hits = counted(sum(group.uncleared_repeats for group in uncleared), "repeated request")
        return (
            f"No collapse found, but for {_names(result, uncleared)}, {hits} got an answer that "
            "may be broken, stale or private; find out why with",
            "audit",
        )
    if unchecked := [group for group in groups if group.status == Status.WATCH]:
        return (
            f"No collapse found, but some hits of {_names(result, unchecked)} could not be "
            "checked; look further back with --lookback, or compare them with each other with",
            "audit",
        )
    if result.is_incomplete:
        return (
            "The hits that could be read are fine, but some of the log could not; see why with",
            "inspect",
        )
    return _all_clear(result, groups), "audit"


def _all_clear(result: Diversity, groups: list[Group]) -> str:
    hits, judged = sum(each.hits for each in groups), sum(each.judged_hits for each in groups)
    if judged == hits or not result.has_bodies:
        proof = "" if result.has_bodies else "By the logged hashes, "
        drawn = sum(group.drawn_hits for group in groups)
        among = "" if drawn == hits else " that were drawn"
        text = f"{proof}each of the {counted(drawn, 'hit')}{among} repeats a request that produced"
        return f"{text[0].upper()}{text[1:]} its answer; for the other rules, run"
    return (
        f"No hit was found to differ from the request that produced its answer, in a sample of "
        f"{judged:,} of the {hits:,}; to check more of them, run"
    )


def _names(result: Diversity, groups: list[Group]) -> str:
    names = listing([subject_name(result, group) for group in groups])
    by = result.by[:-1] if result.split_at else result.by
    return names if by == ("model",) else f"{' / '.join(by)} {names}"


def subject_name(result: Diversity, group: Group) -> str:
    return " / ".join(value or "(none)" for value in result.subject(group))


def _differing(groups: list[Group]) -> str:
    """Where some hits are shown to be wrong, the times are theirs."""
    hits = counted(sum(group.differing_hits for group in groups), "hit")
    precision = max((group.precision for group in groups), key=list(Precision).index)
    text = f"{_IN_WORDS[precision]}{hits} got an answer written for another request or scope"
    spans = [(each.first_differing, each.last_differing, each) for each in groups]
    if any(each.first_wrong for each in groups):
        spans = [(each.first_wrong, each.last_wrong, each) for each in groups]
    starts = [(first, each.may_have_begun_earlier) for first, _, each in spans if first]
    ends = [last for _, last, _ in spans if last]
    if not starts:
        return text
    first, may_be_earlier = min(starts)
    since = "at least since" if may_be_earlier else "since"
    return f"{since} {show_time(first)}, {text} (last seen {show_time(max(ends))})"


def _shown_wrong(groups: list[Group]) -> str:
    wrong = sum(group.wrong_hits for group in groups)
    judged = sum(group.judged_differing for group in groups)
    is_all = judged == sum(group.differing_hits for group in groups)
    among = "them" if is_all else f"a sample of {judged:,}"
    return f"{wrong:,} of {among} {'is' if wrong == 1 else 'are'} shown to be wrong"


def diversity_notes(result: Diversity) -> list[str]:
    groups, notes = result.groups, []
    hits = sum(group.hits for group in groups)
    if unchecked := sum(group.unchecked_hits for group in groups):
        notes.append(unchecked_note(unchecked))
    if unflagged := sum(group.unflagged_requests for group in groups):
        notes.append(f"{counted(unflagged, 'request')} with no hit flag counted as misses.")
    advice = result.coverage.gateway.bodies_advice
    if not result.has_bodies:
        notes.append(f"The log has no request bodies, so `watch` may hide a collapse. {advice}")
    elif blank := sum(group.hits for group in groups if not group.unique_requests):
        were = "was" if blank == 1 else "were"
        notes.append(f"{counted(blank, 'hit')} {were} logged without a request body. {advice}")
    if (drawn := sum(group.drawn_hits for group in groups)) < hits:
        notes.append(drawn_note(drawn, hits))
    if any(group.precision != Precision.EXACT for group in groups):
        judged = sum(group.judged_hits for group in groups)
        notes.append(
            f"Bodies were compared by hash, and a sample of {counted(judged, 'hit')} was read and "
            "judged. <= marks an upper bound, and ~ an estimate."
        )
    return notes


def unchecked_note(hits: int) -> str:
    return (
        f"Unchecked: {counted(hits, 'hit')} whose origin is unknown or whose body is "
        "missing or cut."
    )


def drawn_note(drawn: int, hits: int) -> str:
    return (
        f"To bound memory, {drawn:,} of the {hits:,} hits were drawn and traced to their origins. "
        "That keeps the heaviest entries, and may miss light ones: narrow --since for all."
    )
