"""How far a model may expand. docs/language.md states these."""

from sesc.diagnostics import SescError, Span

MOST_COMPONENTS = 5_000_000
MOST_COUPLINGS = 10_000_000
MOST_COPIES = 1_000_000
MOST_CASES = 10_000_000
MOST_CASES_IN_ALL = 100_000_000
MOST_PLACES = 100_000
MOST_RULED_STEPS = 20_000
DEEPEST = 100


def check_size(components: int, couplings: int, where: Span) -> None:
    for size, most, what in (
        (components, MOST_COMPONENTS, "components"),
        (couplings, MOST_COUPLINGS, "couplings"),
    ):
        if size > most:
            message = f"the model would expand to {size:,} {what} or more; the limit is {most:,}"
            raise SescError(message, where)
