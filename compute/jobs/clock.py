"""Time that passes only while the machine is awake. On Windows, `time.monotonic` runs on through sleep."""

import time

LONGEST_GAP = 5.0  # seconds


class Clock:
    """For a reader who looks every second or so: a much longer gap was sleep, and hardly counts."""

    def __init__(self) -> None:
        self._seconds, self._last = 0.0, time.monotonic()

    def read(self) -> float:
        """Waking seconds since the clock was made."""
        before, self._last = self._last, time.monotonic()
        self._seconds += min(self._last - before, LONGEST_GAP)
        return self._seconds
