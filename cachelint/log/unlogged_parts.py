"""Parts of a request that a gateway logs on a miss and never on a hit.

That a hit lacks them is no sign that they differed, so it is given those of its origin.
"""

from dataclasses import replace

from cachelint.request.canonical import Request


def without_optional_parts(request: Request, system_prompt_too: bool) -> Request:
    """What a hit and its origin both show. The origin is sought by this."""
    messages = request.messages
    if system_prompt_too:
        messages = tuple(each for each in messages if each.role != "system")
    return replace(request, messages=messages, settings={})


def completed(
    hit: Request, origin: Request, lacks_settings: bool, lacks_system_prompt: bool
) -> Request:
    if lacks_settings and hit.settings.keys() <= {"model"}:
        hit = replace(hit, settings=origin.settings | hit.settings)
    # The prompt that was sent beside the messages comes first. Those among them are logged.
    if lacks_system_prompt and _system_messages(origin) > _system_messages(hit):
        hit = replace(hit, messages=(origin.messages[0], *hit.messages))
    return hit


def _system_messages(request: Request) -> int:
    roles = [each.role for each in request.messages]
    return roles.count("system") if roles[:1] == ["system"] else 0
