"""Requests that lost a part, as only the texts of the whole log show."""

from collections import defaultdict
from collections.abc import Sequence

from cachelint.request.canonical import Message, Request
from cachelint.request.length_limits import cut_at_a_limit
from cachelint.request.marks import may_be_a_stand_in
from cachelint.request.masks import masked_texts


def mark_silent_losses(requests: Sequence[Request]) -> None:
    """Mark as partial each request with a text that was cut, masked or replaced."""
    by_role: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for request in requests:
        for message in request.messages:
            texts = by_role[message.role]
            if not message.parts:
                texts[message.sent_text] = None
            for text, _ in message.parts:  # A logger cuts each part on its own.
                texts[text] = None

    system_prompts = list(by_role.pop("system", ()))
    turns = [list(texts) for texts in by_role.values()]
    lost = masked_texts([text for texts in turns for text in texts], system_prompts)
    lost.update(*map(cut_at_a_limit, [system_prompts, *turns]))
    if lost:
        for request in requests:
            request.partial |= any(_holds_one_of(lost, each) for each in request.messages)

    # One short phrase wherever the log has no JSON is how a logger's stand-in looks.
    plain = [request for request in requests if request.is_plain_text]
    phrases = {request.messages[-1].sent_text for request in plain}
    if len(phrases) == 1 and all(each.isascii() and may_be_a_stand_in(each) for each in phrases):
        for request in plain:
            request.partial = True


def _holds_one_of(texts: set[str], message: Message) -> bool:
    return message.sent_text in texts or any(text in texts for text, _ in message.parts)
