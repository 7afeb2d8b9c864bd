"""Runs other programs, alone or side by side."""

import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from pathlib import Path
from typing import TypeVar

from sesc_sim.errors import SimulationError
from sesc_sim.progress import progress

Result = TypeVar("Result")

_MOST_AT_ONCE = 16
_SHOWN_LINES = 20
_GLANCE_SECONDS = 0.002
# Verilator recurses once for each level of logic, so children get the largest stack allowed.
_WITH_DEEP_STACK = ("/bin/sh", "-c", 'ulimit -s "$(ulimit -H -s)"; exec "$@"', "sh")
_running: set[subprocess.Popen[str]] = set()


def run_program(
    command: Sequence[str | Path],
    folder: Path | None = None,
    variables: Mapping[str, str] | None = None,
    title: str | None = None,
    timeout: float | None = None,
) -> str:
    """What a program prints on both streams. If it fails, the error quotes its complaints.

    After `timeout` seconds it is stopped, and subprocess.TimeoutExpired is raised.
    """
    with subprocess.Popen(
        [*_WITH_DEEP_STACK, *command],
        cwd=folder,
        env={**os.environ, **(variables or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as child:
        _running.add(child)
        try:
            printed, _ = child.communicate(timeout=timeout)
        finally:
            child.kill()
            _running.discard(child)
    if status := child.returncode:
        how = f"was stopped by signal {-status}" if status < 0 else "failed"
        cause = f"{title or Path(command[0]).name} {how}:\n{complaints(printed)}"
        raise SimulationError(cause, code="tool-failed")
    return printed


def cores() -> int:
    """How many jobs to run at once."""
    return min(os.cpu_count() or 1, _MOST_AT_ONCE)


def in_parallel(jobs: Sequence[Callable[[], Result]], doing: str) -> list[Result]:
    """The results of jobs that run programs, a job a core. Ctrl-C stops those programs."""
    with ThreadPoolExecutor(cores()) as pool:
        started = [pool.submit(job) for job in jobs]
        try:
            return [job.result() for job in progress(started, doing)]
        except KeyboardInterrupt:
            pool.shutdown(wait=False, cancel_futures=True)
            _stop(started)
            raise
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def in_background(job: Callable[[], Result]) -> Iterator[Future[Result]]:
    """Run a job that runs programs while the block goes on. If the block fails, they stop."""
    with ThreadPoolExecutor(1) as pool:
        started = pool.submit(copy_context().run, job)
        try:
            # Beside a busy block, the job would wait for the GIL after each of its system calls.
            while not (_running or started.done()):
                wait([started], _GLANCE_SECONDS)
            yield started
        except BaseException:
            _stop([started])
            raise


def _stop(jobs: Sequence[Future[Result]]) -> None:
    # A job that was between two programs may yet start the second.
    while any(not (job.cancel() or job.done()) for job in jobs):
        for child in list(_running):
            child.kill()
        time.sleep(0.05)


def complaints(printed: str) -> str:
    """The part of a long log that says what went wrong."""
    lines = printed.strip().splitlines()
    errors = (n for n, line in enumerate(lines) if re.search(r"(?i)\berror\b|%Warning", line))
    last_start = max(0, len(lines) - _SHOWN_LINES)
    start = min(next(errors, last_start), last_start)
    return "\n".join(f"  {line[:200]}" for line in lines[start : start + _SHOWN_LINES])
