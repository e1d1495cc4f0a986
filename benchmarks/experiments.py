"""Plans and experiments, beside what one would do without them. Times are CPU time, on one core."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import tallies as tl
from benchmarks.harness import duration, print_table, print_versions, ratio, timed, use_cores

BORROWED = tl.Mixture(["Beta(39, 115)", "Beta(9, 26)", "Beta(2.5, 6)"], [0.45, 0.4, 0.15]).robust()
FLAT = tl.Beta(1, 1)
LOOKS, PATHS, ACCURACY = 20, 200_000, 2e-4


def cpu(call, repeats=3):
    """The least time of a call, and its result."""
    return min((timed(call) for _ in range(repeats)), key=lambda run: run[0])


def row(job, ours, peer, theirs):
    return job, duration(ours), peer, duration(theirs), ratio(theirs / ours)


def small_trial():
    def planned():
        plan = tl.plan(0.25, 0.6, trials=(6, 24), prior=(BORROWED, FLAT), threshold=0.95)
        return plan.power, plan.false_wins

    def looped():
        controls = [tl.update(BORROWED, successes=k, trials=6) for k in range(7)]
        treatments = [tl.update(FLAT, successes=k, trials=24) for k in range(25)]
        best = [
            [tl.compare_arms({0: a, 1: b}).rows[1].p_best for b in treatments] for a in controls
        ]
        given = stats.binom.pmf(range(7), 6, 0.25) @ (np.array(best) > 0.95)
        return [given @ stats.binom.pmf(range(25), 24, rate) for rate in (0.6, 0.25)]

    (ours, found), (theirs, expected) = cpu(planned), cpu(looped, 1)
    np.testing.assert_allclose(found, expected, atol=1e-9)
    return row("power and false wins, 6 against 24", ours, "a loop over `compare_arms`", theirs)


def simulated_power(rates, trials, threshold, rng):
    """With the normal approximation to each posterior, which is the quickest."""
    counts, won = np.zeros((2, PATHS)), np.zeros(PATHS, bool)
    for look in range(1, LOOKS + 1):
        counts += [rng.binomial(trials // LOOKS, rate, PATHS) for rate in rates]
        size = look * (trials // LOOKS) + 2
        means = (counts + 1) / size
        sd = np.sqrt((means * (1 - means)).sum(axis=0) / (size + 1))
        won |= means[1] - means[0] > stats.norm.ppf(threshold) * sd
    return won.mean()


def many_looks():
    """A simulation is given just two sizes to interpolate between, and scaled to its accuracy."""
    rates, threshold, rng = (0.05, 0.051), 0.99623, np.random.default_rng(1)
    ours, plan = cpu(lambda: tl.plan(*rates, power=0.8, looks=LOOKS, threshold=threshold))
    once, power = cpu(lambda: simulated_power(rates, plan.trials, threshold, rng))
    error = np.sqrt(0.8 * 0.2 / PATHS)
    assert abs(power - plan.power) < 4 * error
    peer = f"simulation, to a standard error of {ACCURACY:g}"
    job = f"a size of {plan.trials:,} for {LOOKS} looks"
    return row(job, ours, peer, 2 * once * (error / ACCURACY) ** 2)


def many_users(count=10_000_000):
    rng = np.random.default_rng(1)
    users = pd.DataFrame(
        {
            "user": rng.permutation(count),
            "variant": pd.Categorical.from_codes(rng.integers(0, 2, count), ["control", "new"]),
            "country": pd.Categorical.from_codes(
                rng.integers(0, 20, count), list("ABCDEFGHIJKLMNOPQRST")
            ),
            "converted": rng.binomial(1, 0.05, count),
        }
    )
    with tempfile.TemporaryDirectory() as folder:
        users.to_csv(path := Path(folder, "users.csv"), index=False)
        reading, data = cpu(lambda: pd.read_csv(path), 2)
    for job, options in [
        ("", {}),
        (", by 20 countries", {"by": "country", "rng": 1}),
        (", without checking their ids", {"user": False}),
    ]:
        ours, _ = cpu(
            lambda x=options: tl.experiment(data, arm="variant", successes="converted", **x), 2
        )
        yield row(f"ten million users{job}", ours, "reading them with pandas", reading)


def densest_region():
    from tallies.distributions.regions import densest_region as searched

    arms = {k: tl.update(BORROWED, successes=k, trials=24) for k in (6, 14)}
    difference = tl.compare_arms(arms).difference(14, 6)
    (ours, found), (theirs, expected) = (
        cpu(difference.hdi),
        cpu(lambda: searched(difference, 0.95), 1),
    )
    np.testing.assert_allclose(found, expected, atol=1e-8)
    return row("`hdi` of a difference of mixtures", ours, "the general search", theirs)


def rows():
    yield small_trial()
    yield many_looks()
    yield from many_users()
    yield densest_region()


if __name__ == "__main__":
    use_cores()
    print_versions("scipy", "pandas")
    print_table(["job", "tallies", "beside", "its time", "ratio"], rows())
