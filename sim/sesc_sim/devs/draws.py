"""Random streams, defined bit for bit so that hardware can make the same draws.

The root's seed is `root_seed(N)` for `--seed N`. A component's seed is `child_seed` of its
parent's. A leaf's stream starts from its seed with bit 0 set. A draw is `state = advance(state)`,
and gives the top 32 bits of the new state.
"""

import hashlib
import math

MASK = (1 << 64) - 1

# `exponential` counts in steps of 2**-EXPONENTIAL_BITS. LOGS[i] is ln(1 + i/64) in such steps.
EXPONENTIAL_BITS = 16
LOGS = tuple(round(math.log1p(i / 64) * (1 << EXPONENTIAL_BITS)) for i in range(65))


def mix(value: int) -> int:
    """The finaliser of SplitMix64."""
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 & MASK
    value = (value ^ value >> 27) * 0x94D049BB133111EB & MASK
    return value ^ value >> 31


def root_seed(seed: int) -> int:
    return mix(seed & MASK)


def name_key(name: str) -> int:
    """64 bits for a component's own name, so that adding a sibling changes no stream."""
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest())


def child_seed(parent: int, name: str) -> int:
    return mix(parent + name_key(name) & MASK)


def first_state(seed: int, path: str) -> int:
    """Where the stream of the leaf at this dotted path starts."""
    state = root_seed(seed)
    for name in path.split("."):
        state = child_seed(state, name)
    return state | 1


def advance(state: int) -> int:
    """One step of Marsaglia's xorshift64."""
    state ^= state << 13 & MASK
    state ^= state >> 7
    return state ^ state << 17 & MASK


def exponential(bits: int) -> int:
    """-ln(u) for u = (bits | 1) / 2**32, by a count of leading zeros and linear interpolation."""
    zeros = 32 - (bits | 1).bit_length()
    normal = (bits | 1) << zeros
    index, between = normal >> 25 & 63, normal >> 15 & 1023
    rise = (LOGS[index + 1] - LOGS[index]) * between >> 10
    return (zeros + 1) * LOGS[64] - LOGS[index] - rise
