"""Native jobs as futures, which both a thread and an event loop can wait for."""

import os
import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import TypeVar

from . import _native

T = TypeVar("T")

_lock = threading.Lock()
# The process whose threads run the jobs, once there has been one.
_owner: int | None = None


def start(job: "_native.Job[T]") -> "Future[T]":
    """Starts the job. Cancelling the future cancels it."""
    global _owner
    if _owner not in (None, os.getpid()):
        raise RuntimeError(
            "Nearside was in use when this process was forked, and its threads are not here; "
            'start processes with multiprocessing.get_context("spawn"), or fork before the first call'
        )
    with _lock:
        if _owner is None:
            threading.Thread(target=_deliver_for_ever, name="nearside", daemon=True).start()
            _owner = os.getpid()
    future: Future[T] = Future()
    future.add_done_callback(lambda _: job.cancel())
    job.start(future)
    return future


def _deliver_for_ever() -> None:
    while True:
        _deliver()


def _deliver() -> None:
    """A function of its own, so that no result stays alive while the next is waited for."""
    future, value, error = _native.next_finished()
    # It may have been cancelled meanwhile.
    with suppress(InvalidStateError):
        if error is None:
            future.set_result(value)
        else:
            future.set_exception(error)
