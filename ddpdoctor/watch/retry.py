"""Looks at an unchanged situation less and less often."""

from __future__ import annotations

import time

GROWTH = 1.5
LONGEST_SECONDS = 120


class Backoff:
    def __init__(self, longest: float = LONGEST_SECONDS) -> None:
        self._longest = longest
        self.reset()

    def reset(self) -> None:
        self._situation: object = None
        self._last = self._pause = 0.0

    def is_due(self, situation: object, first_pause: float) -> bool:
        """True at the first call, and then after each pause. A change in `situation` goes back to the first pause."""
        now = time.monotonic()
        if situation != self._situation:
            self._situation, self._pause = situation, min(self._pause, first_pause)
        if now < self._last + self._pause:
            return False
        self._last, self._pause = now, max(first_pause, min(self._pause * GROWTH, self._longest))
        return True
