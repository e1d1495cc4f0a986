import numpy as np
import pytest
from scipy import integrate, signal, stats

import tallies as tl
from tallies.experiments import lattice

ROBUST = tl.Mixture([tl.Beta(11, 32), tl.Beta(1, 1)], [0.8, 0.2])


def chances(sizes, priors, margin=0.0):
    """P(treatment - control > margin) for every pair of counts, on a plain grid."""
    edges = np.linspace(0, 1, 20_001)
    shift, masses = round(margin * 20_000), []
    for n, prior in zip(sizes, priors, strict=True):
        middles = (edges[1:] + edges[:-1]) / 2
        joint = stats.binom.pmf(np.arange(n + 1)[:, None], n, middles) * np.diff(prior.cdf(edges))
        masses.append(joint / joint.sum(axis=1, keepdims=True))
    above = 1 - masses[1].cumsum(axis=1) + masses[1] / 2
    padded = np.pad(above, [(0, 0), (20_000, 20_000)], constant_values=[(0, 0), (1, 0)])
    return masses[0] @ padded[:, 20_000 + shift : 40_000 + shift].T


def enumerated(rates, steps, looks, priors, threshold, margin=0.0):
    """The chance of a win at each look, carrying the probability of every pair of counts."""
    step = np.outer(
        *(stats.binom.pmf(range(n + 1), n, p) for n, p in zip(steps, rates, strict=True))
    )
    going, won = np.ones((1, 1)), []
    for look in range(1, looks + 1):
        going = signal.convolve2d(going, step)
        wins = chances(np.multiply(steps, look), priors, margin) > threshold
        won.append(going[wins].sum())
        going[wins] = 0
    return np.array(won)


@pytest.mark.parametrize(
    ("rates", "steps", "looks", "priors", "margin"),
    [
        ((0.25, 0.6), (6, 24), 1, (ROBUST, tl.Beta(0.5, 1)), 0),
        ((0.25, 0.6), (3, 8), 3, (ROBUST, ROBUST), 0.1),
        ((0.3, 0.45), (15, 15), 4, (tl.Beta(1, 1),) * 2, 0),
        ((0.9, 0.9), (40, 30), 2, (tl.Beta(2, 1),) * 2, -0.15),
    ],
)
def test_a_plan_agrees_with_enumeration(rates, steps, looks, priors, margin):
    trials = tuple(looks * each for each in steps)
    plan = tl.plan(*rates, trials=trials, looks=looks, prior=priors, margin=margin, threshold=0.95)
    won = enumerated(rates, steps, looks, priors, 0.95, margin)
    null = enumerated((rates[0], rates[0] + margin), steps, looks, priors, 0.95, margin)
    assert plan.table["power"].to_numpy() == pytest.approx(won.cumsum(), abs=1e-8)
    assert plan.false_wins == pytest.approx(null.sum(), abs=1e-8)
    saved = won @ np.arange(looks)[::-1]
    assert plan.expected_trials == pytest.approx(np.multiply(steps, looks - saved))


def test_rates_agree_with_the_closed_form():
    # Of two gammas, the treatment's share of their scaled sum is a beta.
    k = np.arange(400)
    wins = stats.beta.sf(60 / (60 + 31), 0.5 + k, 2 + k[:, None]) > 0.975
    power = stats.poisson.pmf(k, 30 * 2) @ wins @ stats.poisson.pmf(k, 59.5 * 2.8)
    plan = tl.plan(2, 2.8, rates=True, trials=(30, 59.5), prior=("Gamma(2, 1)", "Gamma(0.5, 0.5)"))
    assert plan.power == pytest.approx(power, abs=1e-8)


@pytest.mark.parametrize(
    "options",
    [
        {"control": 0.5, "treatment": 0.55, "trials": 1000, "looks": 5},
        {"control": 0.1, "treatment": 0.11, "trials": (20_000, 9000), "looks": 7},
        {"control": 3, "treatment": 3.3, "trials": 400, "looks": 4, "rates": True},
        {"control": "Beta(2, 8)", "treatment": "Beta(3, 7)", "trials": 600, "looks": 3},
    ],
)
def test_nodes_stand_for_every_count(options, monkeypatch):
    quick = tl.plan(**options).table
    monkeypatch.setattr(lattice, "EVERY_COUNT", 10**6)
    assert quick.to_numpy() == pytest.approx(tl.plan(**options).table.to_numpy(), abs=1e-5)


@pytest.mark.parametrize(("looks", "z"), [(2, 2.178), (3, 2.289), (5, 2.413), (10, 2.555)])
def test_thresholds_are_pococks_boundaries(looks, z):
    plan = tl.plan(0.3, 0.31, trials=300_000, looks=looks, false_wins=0.025)
    assert stats.norm.ppf(plan.threshold) == pytest.approx(z, abs=0.002)
    lower = tl.plan(0.3, 0.31, trials=300_000, looks=looks, threshold=plan.threshold - 1e-5)
    assert plan.false_wins <= 0.025 < lower.false_wins
    assert not plan.notes


def test_looking_often_is_pointed_out():
    plan = tl.plan(0.05, 0.06, trials=21_000, looks=21, threshold=0.95)
    assert 2 * plan.false_wins == pytest.approx(0.43, abs=0.01)
    assert "21.7% of the time" in plan.notes[0]
    assert not tl.plan(0.05, 0.06, trials=21_000).notes


def test_a_solved_size_is_the_first_with_the_power():
    plan = tl.plan(0.05, 0.06, power=0.8)
    assert plan.trials == pytest.approx(8158, rel=0.005)  # the normal approximation
    assert tl.plan(0.05, 0.06, trials=plan.trials - 1).power < 0.8 <= plan.power


def test_size_and_threshold_are_solved_together():
    plan = tl.plan(0.1, 0.15, power=0.9, false_wins=0.05, looks=4, allocation=2)
    again = tl.plan(0.1, 0.15, trials=plan.trials, threshold=plan.threshold, looks=4)
    assert plan.trials[1] == 2 * plan.trials[0]
    assert 0.9 <= again.power < 0.905
    assert 0.048 < again.false_wins <= 0.05


def test_a_rates_unit_does_not_matter():
    days, years = (tl.plan(2 * unit, 3 * unit, rates=True, power=0.8) for unit in (1, 365))
    assert days.trials == pytest.approx(365 * years.trials, rel=0.01)


@pytest.mark.parametrize("looks", [1, 2])
@pytest.mark.parametrize("belief", [tl.Beta(12, 18), tl.Normal(0.4, 0.05)])
def test_assurance_is_the_average_power(belief, looks):
    wins = [chances((10 * look,) * 2, (tl.Beta(1, 1),) * 2) > 0.9 for look in (1, 2)]

    def power(rate):
        step = np.outer(*(stats.binom.pmf(range(11), 10, p) for p in (0.2, rate)))
        return 1 - (signal.convolve2d(step * ~(wins[0] & (looks > 1)), step) * ~wins[1]).sum()

    average = integrate.fixed_quad(lambda p: belief.pdf(p) * list(map(power, p)), 0, 1, n=60)[0]
    plan = tl.plan(0.2, belief, trials=20, looks=looks, threshold=0.9)
    assert plan.power == pytest.approx(average, abs=1e-7)


def test_false_wins_are_averaged_over_the_control():
    belief, wins = tl.Beta(5, 15), chances((6, 24), (ROBUST, tl.Beta(1, 1))) > 0.975
    rates = belief.ppf((np.arange(4000) + 0.5) / 4000)[:, None]
    each = (stats.binom.pmf(range(7), 6, rates) @ wins) * stats.binom.pmf(range(25), 24, rates)
    plan = tl.plan(belief, 0.6, trials=(6, 24), prior=(ROBUST, "Beta(1, 1)"))
    assert plan.false_wins == pytest.approx(each.sum(axis=1).mean(), abs=2e-5)


def test_lower_is_the_mirror_of_higher():
    lower = tl.plan(0.3, 0.2, trials=(90, 150), looks=3, margin=0.02, better="lower")
    higher = tl.plan(0.7, 0.8, trials=(90, 150), looks=3, margin=0.02)
    assert (lower.power, lower.false_wins) == pytest.approx((higher.power, higher.false_wins))
    assert list(lower.table["count_to_win"] + higher.table["count_to_win"]) == [50, 100, 150]


def test_the_printed_counts_are_those_that_win():
    last = tl.plan(0.05, 0.06, trials=40_000, looks=2).table.iloc[-1]
    control = tl.Beta.from_counts(2000, 38_000)
    for count, wins in [(last["count_to_win"], True), (last["count_to_win"] - 1, False)]:
        arms = tl.compare_arms({"a": control, "b": tl.Beta.from_counts(count, 40_000 - count)})
        assert (arms.table.loc["b", "p_best"] > 0.975) == wins


def test_the_figure_is_power_against_size():
    size, power = tl.plan(0.2, 0.3, trials=400).plot().axes[0].lines[0].get_xydata()[3]
    assert power == tl.plan(0.2, 0.3, trials=size).power


@pytest.mark.parametrize(
    ("rates", "options", "message"),
    [
        ((0.1, 0.2), {}, r"\(trials\) or \(power\)"),
        ((5, 6), {"power": 0.8}, "Write 5% as 0.05"),
        ((0.2, 0.1), {"power": 0.8}, "not above the control's"),
        (("Beta(5, 5)", "Beta(5, 5)"), {"power": 0.8}, "only 0.5"),
        ((0.1, 0.2), {"trials": 3, "looks": 5}, "5 looks at 3 trials"),
        ((0.1, 0.2), {"trials": 30, "margin": 2}, "margin is 2"),
        ((0.1, 0.2), {"trials": 30, "prior": "Normal(0, 1)"}, "needs a Beta"),
        ((0.1, 0.2), {"trials": (1, 2, 3)}, "two as"),
        (("Beta(1, 1)", "Beta(1, 1)"), {"trials": 10**6, "looks": 20}, "too many values"),
        (
            (0.1, 0.2),
            {"trials": 9, "prior": ("Beta(1, 99)", "Beta(99, 1)"), "false_wins": 0.05},
            "priors favour",
        ),
    ],
)
def test_what_cannot_be_planned_is_refused(rates, options, message):
    with pytest.raises(tl.InputError, match=message):
        tl.plan(*rates, **options)


def test_a_threshold_is_given_or_solved_but_not_both():
    with pytest.raises(tl.InputError, match="only one of the two"):
        tl.plan(0.05, 0.06, power=0.8, threshold=0.9, false_wins=0.05)
