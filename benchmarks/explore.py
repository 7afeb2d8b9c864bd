"""The search against Monte Carlo and Optuna: python -m benchmarks.explore [--random]."""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import optuna

import sesc
from benchmarks import responses
from benchmarks.common import heading, row

# Each case has its budget, the method that is meant for it, and its response for a seed.
NAMED = {
    "four noisy peaks": (130, "pioneer", lambda _: responses.FOUR_PEAKS),
    **{
        f"CEC 2013 {name}": (130, "pioneer", lambda _, response=response: response)
        for name, response in responses.CEC_2013.items()
    },
    "two bands": (260, "varbo", lambda _: responses.TWO_BANDS),
}
RANDOM = {
    f"{make.__name__.replace('_', ' ')} in {n}-D": (budget, method, partial(make, dimensions=n))
    for make, budget, method in [
        (responses.random_summits, 130, "pioneer"),
        (responses.random_spikes, 130, "pioneer"),
        (responses.random_bands, 260, "varbo"),
    ]
    for n in (1, 2)
}


def score(case, method, seed):
    budget, _, make = (NAMED | RANDOM)[case]
    response, noise, calls = make(seed), np.random.default_rng([seed, 7]), []

    def objective(params, _):
        point = np.array([params[name] for name in response.space])
        calls.append((point, response.draw(point, noise)))
        return calls[-1][1]

    def suggested(trial):
        return {name: trial.suggest_float(name, *ends) for name, ends in response.space.items()}

    if method == "optuna":
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(seed=seed)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.optimize(lambda trial: objective(suggested(trial), 0), budget)
    else:
        sesc.explore(objective, response.space, method, budget, seed)
    return response.score(*map(np.array, zip(*calls, strict=True)))


def told(scores):
    scores = np.array(scores)
    if scores.ndim == 1:
        return f"{scores.mean():.2f}"
    return f"{scores[:, 0].mean():.1f} events, both bands in {(scores[:, 1] == 2).mean():.0%}"


def own_cost():
    for dimensions, budget in (2, 130), (10, 2000):
        response, start = responses.random_summits(0, dimensions), time.process_time()
        noise = np.random.default_rng(0)
        sesc.explore(
            lambda params, _, r=response, n=noise: r.draw(np.array([*params.values()]), n),
            response.space,
            budget=budget,
        )
        print(f"{budget:,} runs in {dimensions}-D: {time.process_time() - start:.1f} CPU seconds")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--random", action="store_true", help="a new response for each seed")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    heading("Response", "Runs", "Its method", "`lantern`", "Monte Carlo", "Optuna TPE")
    with ProcessPoolExecutor() as pool:
        for case, (budget, own, _) in (RANDOM if arguments.random else NAMED).items():
            methods = own, "lantern", "montecarlo", "optuna"
            cells = [told([*pool.map(partial(score, case, method), seeds)]) for method in methods]
            row(case, budget, f"`{own}`: {cells[0]}", *cells[1:])
    own_cost()
