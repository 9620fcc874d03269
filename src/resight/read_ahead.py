"""Running a generator on another thread, a bounded way ahead of whoever reads it."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from threading import Condition, Thread


class ReadAhead[T]:
    """Gives the same items and the same error as `items`. The thread rests while those unread weigh over `room`."""

    def __init__(self, items: Generator[T], weigh: Callable[[T], int], room: int) -> None:
        self._items, self._weigh, self._room = items, weigh, room
        self._unread: deque[T] = deque()
        self._error: BaseException | None = None
        self._changed, self._over = Condition(), False
        self._thread = Thread(target=self._work)
        self._thread.start()

    def __iter__(self) -> Iterator[T]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._unread or self._over)
                if not self._unread:
                    break
                item = self._unread.popleft()
                self._room += self._weigh(item)
                self._changed.notify_all()
            yield item
        if self._error:
            raise self._error

    def close(self) -> None:
        """Stop after the item that is under way."""
        self._end()
        self._thread.join()

    def _work(self) -> None:
        try:
            with closing(self._items):
                for item in self._items:
                    with self._changed:
                        self._unread.append(item)
                        self._room -= self._weigh(item)
                        self._changed.notify_all()
                        self._changed.wait_for(lambda: self._room > 0 or self._over)
                        if self._over:
                            return
        except BaseException as error:  # the reader raises it
            self._error = error
        finally:
            self._end()

    def _end(self) -> None:
        with self._changed:
            self._over = True
            self._changed.notify_all()
