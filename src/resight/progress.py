"""Progress bars. They go to standard error, and messages go through `logging`."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

log = logging.getLogger("resight")
SECONDS_BETWEEN_LINES = 30


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


@contextmanager
def progress(title: str, total: float, done: float = 0) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar with the time left. Without a terminal, log a line now and then."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    drawn = console.is_terminal and log.isEnabledFor(logging.INFO)
    said = time.monotonic()
    with Progress(console=console, transient=True, disable=not drawn, speed_estimate_period=300) as bar:
        task = bar.add_task(escape(title), total=total, completed=int(done))

        def advance(amount: float) -> None:
            nonlocal said
            bar.advance(task, amount)
            state = bar.tasks[0]
            if not drawn and time.monotonic() - said > SECONDS_BETWEEN_LINES and state.time_remaining:
                said = time.monotonic()
                log.info("%s: %.0f%%, %s left", title, state.percentage, timedelta(seconds=state.time_remaining))

        yield advance
