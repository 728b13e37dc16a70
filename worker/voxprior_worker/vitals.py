"""Whether a worker is really taking work. Its parent and children watch each other."""

import logging
import os
import signal
import time
from contextlib import suppress
from multiprocessing import RawArray, RawValue

from billiard.process import current_process

log = logging.getLogger("voxprior.worker")
BEAT_SECONDS = 0.5
DEAF_SECONDS = 10  # without a turn of the parent's loop, or with a message left for an idle child


class Vitals:
    """Shared across the fork, and with no lock that a killed process could be holding."""

    def __init__(self, children: int, frozen_seconds: float) -> None:
        self.stopping, self._looped = RawValue("b", 0), RawValue("d", 0)
        self._pids, self._missed = RawArray("i", children), RawArray("i", children)
        self._most_missed = frozen_seconds / BEAT_SECONDS
        self.busy = False  # this child
        self._waiting: tuple[object, float] = None, 0

    def loop_turned(self) -> None:
        self._looped.value = time.monotonic()

    def beat(self) -> None:
        index = current_process().index
        self._pids[index], self._missed[index] = os.getpid(), 0

    def replace_frozen(self, children: list[int]) -> None:
        """Beats are counted and not timed, so a pause of the whole machine harms nobody."""
        for index, pid in enumerate(self._pids):
            self._missed[index] += 1
            if pid in children and self._missed[index] > self._most_missed:
                self._pids[index] = 0
                log.error("frozen child killed")
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    def takes_work(self, next_message: object) -> bool:
        """For a child, given the head of the queue."""
        now = time.monotonic()
        if self.busy or not next_message or next_message != self._waiting[0]:
            self._waiting = next_message, now
        heard = min(self._looped.value, self._waiting[1])
        return not self.stopping.value and now - heard < DEAF_SECONDS
