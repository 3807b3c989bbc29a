"""Shares as people read them."""

import math

NOTHING = "-"


def percent(share: float | None) -> str:
    """Never rounds a share to 0% or 100% that is not."""
    if share is None:
        return NOTHING
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    return f"{share:.0%}" if share in (0, 1) else f"{share:.1%}"


def percent_range(interval: tuple[float, float] | None) -> str:
    """Rounded outwards."""
    if interval is None:
        return NOTHING
    low, high = math.floor(interval[0] * 1000) / 1000, math.ceil(interval[1] * 1000) / 1000
    return f"{percent(low)[:-1]}-{percent(high)}"
