"""A lock for storage that has none: a file that its holder keeps rewriting. It relies on no shared clock."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from framesift.pipeline.store.folder import BusyIndexError

BEAT = 3.0  # seconds between rewrites
_MISSED_BEATS = 10  # after which the holder is taken for dead
_FREE = b"free\n"
_UNHELD = None, b"", _FREE  # an index that was copied from a disk has an empty file


class Lease:
    """Held within a `with` block. `swap(old, new)` writes `new` only over `old`, and says whether it did."""

    def __init__(
        self, root: str, read: Callable[[], bytes | None], swap: Callable[[bytes | None, bytes], bool]
    ) -> None:
        self._root, self._read, self._swap = root, read, swap
        self._holder, self._beats = uuid.uuid4().hex.encode(), 0
        self._turn, self._ended = threading.Lock(), threading.Event()
        self.seized = False  # from a holder that never gave it back

    def __enter__(self) -> Self:
        found = self._read()
        if found not in _UNHELD:
            logging.getLogger("framesift").info("The index is locked; waiting to see if its writer lives.")
            for _ in range(_MISSED_BEATS):
                time.sleep(BEAT)
                if (now := self._read()) in _UNHELD:
                    found = now
                    break
                if now != found:
                    raise BusyIndexError(self._root)
        self.seized = found not in _UNHELD
        if not self._swap(found, self._holder):
            raise BusyIndexError(self._root)
        threading.Thread(target=self._beat, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        with suppress(OSError):  # it then lapses
            self._rewrite(_FREE)

    def renew(self) -> bool:
        """Show that the holder lives, and say whether it still holds the lease."""
        self._beats += 1
        return self._rewrite(b"%s %d\n" % (self._holder, self._beats))

    def _rewrite(self, content: bytes) -> bool:
        with self._turn:
            found = self._read()
            return found is not None and found.startswith(self._holder) and self._swap(found, content)

    def _beat(self) -> None:
        while not self._ended.wait(BEAT):
            with suppress(OSError):
                self.renew()
