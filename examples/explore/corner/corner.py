"""The corner function of the LANTERN paper: flat nearly everywhere, and 1 at (0, 0)."""

import sys


def corner(params, seed):
    return (1 + 5 * params["x1"] + 5 * params["x2"]) ** -2


if __name__ == "__main__":
    x1, x2 = map(float, sys.argv[1:])
    print(f"response: {corner({'x1': x1, 'x2': x2}, 0)}")
