"""The stretch of time that a command looks at."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta

from cachelint.common.durations import DURATION, parse_duration
from cachelint.errors import InputError

DEFAULT_LOOKBACK = "7d"
_DAY = timedelta(days=1)
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d.*")


@dataclass(frozen=True)
class Window:
    """From `since` up to but not including `until`. `None` leaves that end open."""

    since: datetime | None = None
    until: datetime | None = None
    lookback: timedelta = timedelta(0)
    """How far before `since` to look for origins."""
    log_end: datetime | None = field(default=None, compare=False)
    """Of a log that ended over a day ago. A time of day is then one of its last day."""

    @classmethod
    def parse(
        cls,
        since: str | None,
        until: str | None,
        lookback: str = DEFAULT_LOOKBACK,
        default_length: timedelta | None = None,
        log_end: datetime | None = None,
    ) -> "Window":
        now = _now()
        log_end = log_end if log_end and now - log_end > _DAY else None
        end = _parse_moment("--until", until, now, log_end or now) if until else None
        latest = end if end and not is_time_of_day(until) else log_end or now
        start = _parse_moment("--since", since, now, latest) if since else None
        if start and until and is_time_of_day(until):  # The first such time after the start.
            is_counted_back = DURATION.fullmatch((since or "").strip().lower())
            if not (is_counted_back and end and start < end):
                end = _parse_moment("--until", until, now, start + _DAY)
        if start is None and default_length:
            start = (end or now) - default_length
        if start and end and start >= end:
            raise InputError(
                f"The window is empty: --since ({show_time(start)}) must come before "
                f"--until ({show_time(end)})."
            )
        return cls(start, end, parse_duration("--lookback", lookback), log_end)

    def split(self, text: str) -> datetime:
        """The moment that `--split-at` names."""
        now = _now()
        moment = _parse_moment("--split-at", text, now, self.until or self.log_end or now)
        if (self.since and moment <= self.since) or (self.until and moment >= self.until):
            raise InputError(
                f"--split-at ({show_time(moment)}) is outside the window ({self}). "
                "Widen --since or --until."
            )
        return moment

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


def is_time_of_day(text: str | None) -> bool:
    return bool(text and _TIME_OF_DAY.fullmatch(text.strip()))


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def _parse_moment(name: str, text: str, now: datetime, latest: datetime) -> datetime:
    """A duration counts back from `now`. A time of day is the last such one up to `latest`."""
    written = text.strip().removesuffix("UTC").strip()
    try:
        if DURATION.fullmatch(text.strip().lower()):
            return now - parse_duration(name, text)
        if is_time_of_day(written):
            clock = time.fromisoformat(f"0{written}" if written[1] == ":" else written)
            moment = datetime.combine(latest.date(), clock, clock.tzinfo or UTC)
            return (moment + (latest - moment) // _DAY * _DAY).astimezone(UTC)
        moment = datetime.fromisoformat(written)
    except ValueError:
        raise InputError(
            f"{name} {text!r} is not a duration, date or time. "
            "Write it like 24h, 14:23, 2026-07-06 or 2026-07-06T09:30+02:00."
        ) from None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
