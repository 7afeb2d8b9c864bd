"""Progress on stderr, shown only on a terminal and only once a step proves slow."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def progress(items: Iterable[Item], doing: str, total: int | None = None) -> Iterable[Item]:
    """Pass `items` through while showing a bar labelled `doing`."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, desc=doing, total=total, delay=0.5, leave=False)


def announce(doing: str) -> None:
    """Say that a slow step with nothing to count has begun."""
    print(f"{doing} ...", file=sys.stderr, flush=True)
