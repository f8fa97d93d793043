"""How many of a run's visits are taken, and how long the rest will last."""

from pathlib import Path

from fhecast import units
from fhecast.pipeline.planning.schedule import Group, Schedule, receipt

# The forecast counts as so many seconds of evidence on the machine's pace.
_TRUST_SECONDS = 20.0


class Progress:
    """As one batch sees it."""

    def __init__(self, schedule: Schedule, folder: Path) -> None:
        done = (n for n in schedule.batches if receipt(folder, schedule.attempt, n).exists())
        groups = schedule.groups
        self._total, self._taken = sum(group.visits_left for group in groups), 0
        self._seconds_left = sum(group.seconds_left for group in groups)
        self._is_forecast = all(group.forecast_seconds for group in groups)
        self._spent = self._expected = 0.0
        for group in (group for name in done for group in schedule.batches[name]):
            self.count(group, group.visits_left)

    def count(self, group: Group, visits: int = 1, seconds: float | None = None) -> None:
        """With no `seconds`, they were taken elsewhere, or are not needed."""
        self._taken += visits
        self._seconds_left -= visits * group.visit_seconds
        if seconds is not None:
            self._spent += seconds
            self._expected += visits * group.visit_seconds

    def __str__(self) -> str:
        """Such as '[3/12] about 2 min left', with the forecast scaled by the pace so far."""
        counter = f"[{self._taken + 1}/{self._total}]"
        if not (self._is_forecast or self._spent):
            return counter
        pace = (self._spent + _TRUST_SECONDS) / (self._expected + _TRUST_SECONDS)
        return f"{counter} about {units.rough_duration(pace * self._seconds_left)} left"
