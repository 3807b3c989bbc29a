"""The stretch of time that a command looks at."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from cachelint.common.durations import DURATION, parse_duration
from cachelint.errors import InputError

DEFAULT_LOOKBACK = "7d"


@dataclass(frozen=True)
class Window:
    """From `since` up to but not including `until`. `None` leaves that end open."""

    since: datetime | None = None
    until: datetime | None = None
    lookback: timedelta = timedelta(0)
    """How far before `since` to look for origins."""

    @classmethod
    def parse(
        cls,
        since: str | None,
        until: str | None,
        lookback: str = DEFAULT_LOOKBACK,
        default_length: timedelta | None = None,
    ) -> "Window":
        now = datetime.now(UTC).replace(microsecond=0)
        end = _parse_moment("--until", until, now) if until else None
        start = _parse_moment("--since", since, now) if since else None
        if start is None and default_length:
            start = (end or now) - default_length
        if start and end and start >= end:
            raise InputError(
                f"The window is empty: --since ({show_time(start)}) must come before "
                f"--until ({show_time(end)})."
            )
        return cls(start, end, parse_duration("--lookback", lookback))

    @property
    def origins_since(self) -> datetime | None:
        return self.since and self.since - self.lookback

    def __str__(self) -> str:
        if self.since is None:
            return f"everything before {show_time(self.until)}" if self.until else "the whole log"
        return f"{show_time(self.since)} to {show_time(self.until) if self.until else 'now'}"


def show_time(moment: datetime | None) -> str:
    return (
        "an unknown time" if moment is None else f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
    )


def _parse_moment(name: str, text: str, now: datetime) -> datetime:
    try:
        if DURATION.fullmatch(text.strip().lower()):
            return now - parse_duration(name, text)
        moment = datetime.fromisoformat(text.strip().removesuffix("UTC").strip())
    except ValueError:
        raise InputError(
            f"{name} {text!r} is not a duration, date or time. "
            "Write it like 24h, 2026-07-06 or 2026-07-06T09:30+02:00."
        ) from None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
