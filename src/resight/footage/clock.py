"""True times from a recorder's timestamps, which may stray, jump, wrap or be missing."""

from collections.abc import Sequence
from typing import NamedTuple

from resight.times import clock

LOOKAHEAD = 3  # frames: so many stray stamps in a row are still told from a jump
GAP = 2.0  # seconds: a longer jump breaks the recording
FAR = 60.0  # seconds: the first or last stamp has neighbours on one side only, and is a stray if this far from them
JITTER = 0.5  # seconds by which stamps may run backwards without the clock having been set
INSTANT = 1e-4  # seconds between frames that have the same stamp


class Clock(NamedTuple):
    """The state after one frame. It is plain data, so that a resumed run can go on from it."""

    step: float  # the usual seconds between frames
    wrap: float | None = None  # the seconds after which the format's stamps start again
    number: int = -1
    time: float = 0.0  # seconds since the first frame
    origin: float | None = None  # the stamp of time 0
    after_gap: bool = False
    strays: int = 0
    jumps: int = 0
    first_jump: str = ""
    was_set_back: bool = False

    def after(self, stamp: float | None, ahead: Sequence[float], frames: int = 1) -> Clock:
        """The state `frames` frames on. `ahead` holds the stamps that follow, up to `LOOKAHEAD` of them."""
        expected = self.time + frames * self.step if self.number >= 0 else 0.0
        moved = self._replace(number=self.number + frames, time=expected, after_gap=False)
        if stamp is None:
            return moved
        if self.origin is None:
            if len(ahead) > 1 and abs(ahead[0] - stamp) > FAR and 0 < ahead[1] - ahead[0] <= self._longest_step:
                return moved._replace(strays=self.strays + 1)
            return moved._replace(origin=stamp - expected)
        own, *later = (self._unwrapped(value - self.origin) for value in (stamp, *ahead))
        if (latest := self._stray_until(own, later)) is not None:
            time = min(expected, (self.time + latest) / 2)
            return moved._replace(time=time, strays=self.strays + (abs(own - time) > GAP))
        passed = own - self.time
        if passed < -JITTER:
            moved = moved._replace(origin=self.origin + own - expected, was_set_back=True)
            return moved._jumped(passed, self.time) if passed < -GAP else moved
        moved = moved._replace(time=max(own, self.time + INSTANT))
        slowed = len(later) > 1 and min(later[0] - own, later[1] - later[0]) > passed / 3
        if passed > frames * self._longest_step and not slowed:
            return moved._jumped(passed, self.time)
        return moved._replace(step=passed / frames) if passed > 10 * INSTANT else moved

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.jumps:
            notes.append(
                f"its clock jumps {self.first_jump}" + (f", and {self.jumps - 1} more times" if self.jumps > 1 else "")
            )
        if self.strays:
            notes.append(f"stray timestamps were ignored in {self.strays} of its frames")
        return notes

    @property
    def _longest_step(self) -> float:
        return max(GAP, 3 * self.step)

    def _unwrapped(self, time: float) -> float:
        return time - round((time - self.time) / self.wrap) * self.wrap if self.wrap else time

    def _stray_until(self, own: float, later: list[float]) -> float | None:
        """If the next stamps carry on as though this one were not there, the first of them."""
        if not later:
            return float("inf") if abs(own - self.time) > FAR + self._longest_step else None
        limit = own if own > self.time else self.time + self._longest_step
        return next((time for time in later if self.time < time < limit), None)

    def _jumped(self, seconds: float, at: float) -> Clock:
        words = f"{'forwards' if seconds > 0 else 'back'} by {clock(round(abs(seconds)))} at {clock(round(at))}"
        return self._replace(after_gap=True, jumps=self.jumps + 1, first_jump=self.first_jump or words)
