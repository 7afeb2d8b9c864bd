"""Runs another library on a model file where a crash or an endless loop cannot harm the caller."""

import faulthandler
import os
import signal
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import Pipe
from typing import TypeVar

from sesc.forest.importers.ensemble import damaged

Result = TypeVar("Result")

LEAST_SECONDS = 120.0


def isolated(work: Callable[[], Result], more_seconds: float = 0) -> Result:
    """Does the work in a copy of this process. Only Linux can make one safely."""
    if sys.platform != "linux":
        return work()
    receiver, sender = Pipe(duplex=False)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        try:
            sender.send(_outcome(work))
        finally:
            os._exit(0)
    sender.close()
    try:
        if not receiver.poll(seconds := LEAST_SECONDS + more_seconds):
            raise damaged(f"its own library had not finished with it after {seconds:.0f} seconds")
        result, error = receiver.recv()
    except EOFError:
        raise damaged("its own library crashed on it, or ran out of memory") from None
    finally:
        receiver.close()
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    if error:
        raise error
    return result  # type: ignore[no-any-return]


def _outcome(work: Callable[[], Result]) -> tuple[Result | None, BaseException | None]:
    import resource

    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The threads that OpenMP kept for the caller's thread were not copied. A new one gets its own.
    done = ThreadPoolExecutor(1).submit(_without_workers, work)
    return (None, error) if (error := done.exception()) else (done.result(), None)


def _without_workers(work: Callable[[], Result]) -> Result:
    """The caller's worker processes, if joblib has any, cannot be reached from here."""
    if joblib := sys.modules.get("joblib"):
        joblib.parallel_config(backend="threading")
    return work()
