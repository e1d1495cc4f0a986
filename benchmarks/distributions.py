"""Distributions and elicitation beside SciPy and PreliZ: `python -m benchmarks.distributions`."""

import warnings
from functools import partial

import numpy as np
import preliz
from scipy import stats

import tallies as tl
from benchmarks.harness import (
    duration,
    print_table,
    print_versions,
    ratio,
    seconds,
    timed,
    use_cores,
)

SHORTEST = 0.02  # a quick call is repeated until a measurement lasts this many seconds


def per_call(call):
    call()
    count = max(1, int(SHORTEST / timed(call)[0]))
    return seconds(lambda: [call() for _ in range(count)], repeats=3) / count


def method_jobs(label, ours, scipy, peer, **arguments):
    """For each method and its argument, a job on distributions that are already made."""
    for method, x in arguments.items():
        calls = {"SciPy": partial(getattr(scipy, method), x)}
        if peer is not None and method == "logpmf":
            calls["PreliZ"] = partial(peer.logpdf, x)
        yield f"`{method}`, {label}", partial(getattr(ours, method), x), calls


def beta_binomials(n, a, b):
    peer = preliz.BetaBinomial(a, b, n)
    return tl.BetaBinomial(n, a=a, b=b), stats.betabinom(n, a, b), peer


def gamma_poissons(mean, shape):
    peer = preliz.NegativeBinomial(mu=mean, alpha=shape)
    return tl.GammaPoisson(mean, shape=shape), stats.nbinom(shape, shape / (shape + mean)), peer


def maxent(family, *arguments, **options):
    return preliz.maxent(getattr(preliz, family)(), *arguments, plot=False, **options)


def jobs():
    rng = np.random.default_rng(0)
    k, q = rng.integers(0, 100, 100_000), rng.random(100_000)
    a, b = rng.uniform(1, 30, (2, 100_000))
    one, many = beta_binomials(100, 2.0, 5.0), beta_binomials(100, a, b)
    few = beta_binomials(100, a[:1000], b[:1000])
    tails = {"cdf": k[:1000], "sf": k[:1000], "ppf": q[:1000]}
    yield from method_jobs("a beta-binomial, 1,000 points", *one, **tails)
    yield from method_jobs("1,000 beta-binomials", *few, **tails)
    yield from method_jobs("a beta-binomial, one point", *one, logpmf=30, cdf=30, ppf=0.3)
    yield from method_jobs("a beta-binomial, 100,000 points", *one, logpmf=k)
    yield from method_jobs("100,000 beta-binomials", *many, logpmf=k)
    one = gamma_poissons(20.0, 3.0)
    yield from method_jobs("a gamma-Poisson, one point", *one, logpmf=30, cdf=30, ppf=0.3)
    yield from method_jobs("a gamma-Poisson, 100,000 points", *one, logpmf=k)
    yield from method_jobs("100,000 gamma-Poissons", *gamma_poissons(a, b), logpmf=k)
    yield (
        "make 100,000 beta-binomials, and `logpmf`",
        lambda: tl.BetaBinomial(100, a=a, b=b).logpmf(k),
        {
            "SciPy": lambda: stats.betabinom.logpmf(k, 100, a, b),
            "PreliZ": lambda: preliz.BetaBinomial(a, b, 100).logpdf(k),
        },
    )
    yield (
        "make 100,000 gamma-Poissons, and `logpmf`",
        lambda: tl.GammaPoisson(a, shape=b).logpmf(k),
        {
            "SciPy": lambda: stats.nbinom.logpmf(k, b, b / (a + b)),
            "PreliZ": lambda: preliz.NegativeBinomial(mu=a, alpha=b).logpdf(k),
        },
    )
    yield from method_jobs(
        "a beta, one point", tl.Beta(3, 7), stats.beta(3, 7), None, cdf=0.3, ppf=0.3
    )
    yield from method_jobs(
        "100,000 betas", tl.Beta(a, b + k), stats.beta(a, b + k), None, ppf=0.025
    )
    yield from method_jobs(
        "100,000 gammas", tl.Gamma(a, b), stats.gamma(a, scale=1 / b), None, ppf=0.025
    )
    for family, bounds in [("Beta", (0.1, 0.3)), ("Gamma", (2, 9))]:
        ours = partial(getattr(tl, family).elicit, *bounds, 0.9)
        yield f"`{family}.elicit`", ours, {"PreliZ": partial(maxent, family, *bounds, 0.9)}
    yield (
        "`Beta.elicit` with a mode",
        lambda: tl.Beta.elicit(0.05, 0.45, mode=0.25),
        {"PreliZ": lambda: maxent("Beta", 0.05, 0.45, 0.95, fixed_stat=("mode", 0.25))},
    )


def row(label, ours, peers):
    own, others = per_call(ours), {name: per_call(call) for name, call in peers.items()}
    shown = [duration(others[name]) if name in others else "" for name in ("SciPy", "PreliZ")]
    return label, duration(own), *shown, ratio(min(others.values()) / own)


if __name__ == "__main__":
    use_cores(1)
    warnings.simplefilter("ignore")
    print_versions("scipy", "preliz")
    header = ["job", "tallies", "SciPy", "PreliZ", "against the faster"]
    print_table(header, (row(*job) for job in jobs()))
