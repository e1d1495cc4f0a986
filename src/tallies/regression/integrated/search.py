"""From a model with many independent groups to a cheap posterior that has passed its checks."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from tallies.arrays import Floats
from tallies.inference import Curvature, Whitening, difference_curvature, find_mode
from tallies.inference.approximation import MAX_SKEWED_SIZE, REACH
from tallies.inference.density import GRADIENT, ROUGH, VALUE
from tallies.inference.importance import Candidate, find_proposal, resample
from tallies.inference.mixing import Peak
from tallies.inference.mixture import find_mixtures
from tallies.inference.mode import SAME, approach, covariance_factor
from tallies.inference.record import Draws, local_draws
from tallies.inference.target import Progress
from tallies.inference.weighing import Weighed, Weigher
from tallies.regression.density.packing import unpack, unpack_shared
from tallies.regression.integrated.effects import ConditionalEffects
from tallies.regression.integrated.evidence import CHECKS, ExactEvidence, error_size
from tallies.regression.integrated.nested import inner_patterns, integrated, outer_term, some_nests
from tallies.regression.integrated.nested_effects import NestedEffects
from tallies.regression.integrated.posterior import Integrated, MarginalPosterior, joint_root
from tallies.regression.integrated.quadrature import LONG_COUNTS
from tallies.regression.integrated.surrogate import Surrogate, Variables
from tallies.regression.model import Approximation, Known, Model
from tallies.regression.parameters import Parameters
from tallies.regression.priors.covariance import Covariance

FEW_GROUPS = 32  # for each effect; with no more, drawing the effects with the rest is quicker
NESTING = 8  # about how many times as much an outer rule makes the inner integrals cost
# With this many groups, or no more cells than this, even the exact integral is quicker than that.
MANY_GROUPS, CHEAP = 5000, 5000
LONG_GROUPS = 200  # with no more, or nested ones, sampling is quicker than the long rules
COUNTS = {
    1: (2, 3, 5, 7, 9, 12, 16, 22, 30, 42, 60, 85, 120, 170, *LONG_COUNTS),
    2: (2, 3, 4, 5, 7, 9, 12, 16, 22),
}
FIRST_COUNT = {1: 7, 2: 3}
SKETCH_ROWS, SKETCH_GROUPS = 2500, 300
CLOUD = 400
ENDS, FALSE_PEAK = np.array([0.003, 0.5, 0.997]), 1.0  # quantiles, and an error in the log density
ROUNDING, NUDGE = 0.05, 1e-3  # a share of the tolerance; a move that changes how numbers round


class TooRough(Exception):
    """The effects cannot be integrated out accurately and cheaply."""


def can_integrate(model: Model) -> bool:
    recipe = model.design.recipe
    if recipe.terms or not recipe.groups or len(model.layout.names) > MAX_SKEWED_SIZE:
        return False
    if len({term.factor for term in recipe.groups}) > 1:
        outer = outer_term(model.design)
        fewer, more = sorted(len(term.labels) for term in recipe.groups)[-2:]
        return outer is not None and fewer > FEW_GROUPS and more > NESTING * FEW_GROUPS
    width, groups = sum(len(term.columns.names) for term in recipe.groups), recipe.groups[0].labels
    return width in COUNTS and len(groups) > FEW_GROUPS * width


class Integration:
    """The search runs on a sketch of the groups. Only the last steps see them all."""

    _surrogate: Surrogate | None = None

    def __init__(self, model: Model, ess: int, progress: Progress) -> None:
        self.model, self._tolerance, self._progress = model, ess**-0.5, progress
        self._ess, self._arms = ess, list[Weighed]()
        self._outer = outer = outer_term(model.design)
        self.patterns = inner_patterns(model.design.rows, outer)
        self._covariances = [each for each in model.covariances if isinstance(each, Covariance)]
        self._width = sum(each.width for each in self._covariances) - self.patterns.known
        is_long = outer is None and len(self.patterns.of_group) > LONG_GROUPS
        self._counts = [x for x in COUNTS[self._width] if is_long or x not in LONG_COUNTS]
        sizes, size = self.patterns.sizes, len(model.layout.names)
        units = len(sizes) if outer is None else len(model.design.recipe.groups[outer].labels)
        every = min(int(sizes.sum()) // max(SKETCH_ROWS, 100 * size), units // SKETCH_GROUPS)
        merged = len(self.patterns.of_group) / len(sizes) if outer is None else 1
        self._every = int(every * merged) if every > 2 else 1
        self._sketch, self._is_rough = self._likelihood(self._every), model.family.allows_single

    def climb(self, start: Floats, hyper: Floats, known: Known) -> Approximation | None:
        """As `climb_groups`, on the sketch."""
        point = np.append(hyper, self.model.posterior.coordinates.free(start))
        self._sketch = self._anchored(self._sketch, point)
        self._rounding_holds(point + np.linspace(0, NUDGE, 3)[:, None])
        point, precision = self._mode(point, known)
        return None if known(point) else self._approximation(self._sketch, point, precision)

    def refined(
        self, modes: list[Approximation], rng: np.random.Generator, may_abridge: bool
    ) -> list[Approximation]:
        """The posterior of all the groups near each mode of the sketch, abridged if it may be.

        Raises:
            TooRough: If no rule is accurate enough, or sampling the effects would be quicker.
        """
        settled: list[tuple[Integrated, Floats, Floats]] = []
        for found in modes:  # too few nodes can make two of one
            exact, point, factor = self._settled(found.peak.centre, found.peak.factor)
            if all(np.linalg.norm(np.linalg.solve(f, point - x)) > SAME for _, x, f in settled):
                settled.append((exact, point, factor))
        if len(settled) > 1 and self._every > 1:
            raise TooRough
        refined, most = [], 0
        for exact, point, factor in reversed(settled):
            for count in [each for each in self._counts[:-2] if each >= exact.count][::2]:
                self.exact, most = replace(exact, count=count), max(count, most)
                if cheap := self._cheapest(point, factor, len(settled) == 1, may_abridge, rng):
                    refined.append(cheap)
                    break
            else:
                raise TooRough
        self.exact = replace(self.exact, count=most)
        return refined[::-1]

    def _settled(self, point: Floats, factor: Floats) -> tuple[Integrated, Floats, Floats]:
        """The likelihood of all the groups on enough nodes, its mode, and a covariance's root."""
        self._sketch = self._anchored(self._sketch, point)
        climbed_with = FIRST_COUNT[self._width]
        while (count := self._enough_nodes(point, factor)) > climbed_with:
            self._sketch, climbed_with = replace(self._sketch, count=count), count
            point, precision = self._mode(point)
            factor = covariance_factor(precision)
        if self._every == 1:
            return replace(self._sketch, count=count), point, factor
        return self._mode_of_all(replace(self._of_all(), count=count), point, factor)

    def confirms(self, draws: Draws) -> bool:
        """Whether the draws show no false peak of a polynomial, beyond where it was checked."""
        if not (surrogate := self._surrogate) or draws.method in ("normal", "skewed"):
            return True
        natural, factors = unpack_shared(draws.shared, self.model.layout, self._covariances)
        root = joint_root(factors)
        ranked = surrogate.variables(natural, root)[:, : surrogate.variables.spreads].argsort(0)
        at = ranked[(ENDS * len(ranked)).astype(int)].ravel()
        exact, abridged = (
            each(natural[at], root[at], VALUE)[0] for each in (self.exact, surrogate)
        )
        return bool(np.ptp(exact - abridged) < FALSE_PEAK)

    def parameters(
        self, draws: Draws, rng: np.random.Generator
    ) -> tuple[Draws, Parameters, Parameters]:
        """The draws, thinned as if they held the effects; the parameters without and with those."""
        model = self.model
        most = local_draws(self._width * len(self.patterns.of_group))
        thinning = math.ceil(draws.shared[0].size / most)
        draws = replace(draws, thinning=thinning)
        top, seed = unpack(draws, model.layout, model.covariances), int(rng.integers(2**63))
        given = model.family, model.design, top, self.exact.count, self._tolerance, seed
        outer = self._outer
        effects = ConditionalEffects(*given) if outer is None else NestedEffects(*given, outer)
        return draws, top, replace(top, effects=effects)

    def log_likelihood(self, top: Parameters) -> Floats:
        return self.exact.of(top, joint_root(top.factors), VALUE)[0]

    def _of_all(self) -> Integrated:
        return self._likelihood(1)

    def _could_sample(self) -> bool:
        return len(self.patterns.of_group) < MANY_GROUPS

    def _likelihood(self, every: int) -> Integrated:
        """Of all the groups, or of every so many, which then stand for all."""
        model, outer, count = self.model, self._outer, FIRST_COUNT[self._width]
        arguments = model.family, model.design.recipe
        if outer is None or every == 1:
            return integrated(model.layout, self.patterns.bundles(*arguments, every), count, outer)
        some = inner_patterns(some_nests(model.design.rows, outer, every), outer)
        likelihood = integrated(model.layout, some.bundles(*arguments), count, outer)
        return replace(likelihood, weight=len(self.patterns.of_group) / len(some.of_group))

    def _target(self, likelihood: Integrated | Surrogate) -> MarginalPosterior:
        self._progress(None)
        return MarginalPosterior(self.model.posterior, self._covariances, likelihood)

    def _anchored(self, likelihood: Integrated, point: Floats) -> Integrated:
        natural, root = self._target(likelihood).arguments(point[None])
        return likelihood.anchored_by(self.model.layout.parameters(natural), root)

    def _approximation(
        self, likelihood: Integrated | Surrogate, point: Floats, precision: Floats
    ) -> Approximation:
        target, whitening = self._target(likelihood), Whitening.from_precision(point, precision)
        moments = target.top.moments(point[target.hyper :], whitening.factor[target.hyper :])
        # The sketch knows a mode's place less well than its scaled-up rows would suggest.
        blur = math.sqrt(self._every) if likelihood is self._sketch else 1
        peak = Peak(target, whitening, point, whitening.factor, blur=blur)
        return Approximation(peak, *moments)

    def _mode(self, start: Floats, known: Known | None = None) -> tuple[Floats, Floats]:
        def curvature(point: Floats) -> Curvature:
            self._sketch = self._anchored(self._sketch, point)
            return difference_curvature(self._target(self._sketch).density, point, self._is_rough)

        return find_mode(curvature, start, math.sqrt(self._every), known, evaluations=25)

    def _enough_nodes(self, point: Floats, factor: Floats) -> int:
        """The fewest at which more would move the mode by well under the tolerance."""
        counts = self._counts

        def slopes(at: int) -> Floats:
            target = self._target(replace(self._sketch, count=counts[at]))
            return target.density(point[None], GRADIENT)[1][0] @ factor

        found = [slopes(0), slopes(1)]
        for at in range(2, len(counts)):
            found.append(slopes(at))
            if (
                np.linalg.norm(np.subtract(found[-3:-1], found[-1]), axis=1).max()
                < self._tolerance / 2
            ):
                return counts[at - 2]
        raise TooRough

    def _mode_of_all(
        self, exact: Integrated, point: Floats, factor: Floats
    ) -> tuple[Integrated, Floats, Floats]:
        """By steps with the sketch's curvature, or else with that of all the groups."""

        def gradient(at: Floats) -> Floats:
            nonlocal exact
            exact = self._anchored(exact, at)
            return self._target(exact).density(at[None], GRADIENT)[1][0]

        if (near := approach(gradient, point, factor)) is not None:
            return exact, near, factor
        curvature = partial(
            difference_curvature, self._target(self._anchored(exact, point)).density
        )
        point, precision = find_mode(curvature, point, 1)
        return self._anchored(exact, point), point, covariance_factor(precision)

    def _cheapest(
        self,
        point: Floats,
        factor: Floats,
        is_alone: bool,
        may_abridge: bool,
        rng: np.random.Generator,
    ) -> Approximation | None:
        """Ever richer polynomials are fitted to the draws that failed the one before.

        The result is None if those draws show that the rule has too few nodes.
        """
        exact, self._surrogate = self._target(self.exact), None
        variables = Variables.of(self.model, self._covariances)
        evidence = ExactEvidence(exact, variables, self._tolerance, self._is_rough)
        cloud: Floats = point + rng.standard_normal((CLOUD, len(point))) @ factor.T
        for terms, surplus in (
            evidence.attempts() if is_alone and may_abridge and not self._arms else ()
        ):
            try:
                surrogate = evidence.fitted(terms, surplus, cloud, rng)
                found = self._peak_of(surrogate, point)
                cloud = self._draws_near(found.peak, rng)
            except np.linalg.LinAlgError, TooRough:
                continue
            points = self._check_points(found.peak, cloud, CHECKS)
            if evidence.bears_out(surrogate, points):
                self._surrogate = surrogate
                return found if self._rule_holds(points, CHECKS) else None
        if evidence.is_near and not self._rule_holds(points, CHECKS):
            return None
        return self._unabridged(point, cloud, is_alone, rng)

    def _unabridged(
        self, point: Floats, cloud: Floats, is_alone: bool, rng: np.random.Generator
    ) -> Approximation | None:
        """As `_cheapest`, with the integral itself."""
        is_cheap = self.exact.cost <= CHEAP
        if self._could_sample() and not is_cheap:
            raise TooRough
        found, typical = self._peak_of(self.exact, point), CHECKS
        if is_cheap and is_alone:
            # A posterior that no polynomial fits may have an arm that a few draws would miss.
            # Too few nodes would cut it off, so the draws are from the rule that checks this one.
            weigher = Weigher(self._target(self._richer(self.exact)), self._ess, self._arms)
            mixtures = find_mixtures(weigher, found.peak.whitening, rng)
            cloud, typical = _cloud(next(mixtures, None), rng), CLOUD
        points = self._check_points(found.peak, cloud, typical)
        return found if self._rule_holds(points, typical) else None

    def _peak_of(self, likelihood: Integrated | Surrogate, start: Floats) -> Approximation:
        curvature = partial(difference_curvature, self._target(likelihood).density)
        return self._approximation(likelihood, *find_mode(curvature, start, evaluations=9))

    def _draws_near(self, peak: Peak, rng: np.random.Generator) -> Floats:
        """A few hundred, which need not be accurate."""
        arguments = Weigher(peak.target, CLOUD), peak.whitening, rng
        found = find_proposal(*arguments, (0.3, 0.2, 0.1)) or next(find_mixtures(*arguments), None)
        return _cloud(found, rng)

    def _check_points(self, peak: Peak, cloud: Floats, typical: int) -> Floats:
        """Typical draws; the ends of each sd's range; and where a far row may raise a wall."""
        top, hyper = self.model.posterior, len(peak.centre) - self.model.posterior.coordinates.size
        ends = cloud[np.append(cloud[:, :hyper].argmin(axis=0), cloud[:, :hyper].argmax(axis=0))]
        loose = top.suspects(peak.centre[hyper:], peak.factor[hyper:])[-2:]
        steps = REACH * loose.reshape(-1, len(peak.centre))
        return np.vstack([cloud[:typical], ends, peak.whitening.points(np.vstack([steps, -steps]))])

    def _richer(self, rule: Integrated) -> Integrated:
        return replace(rule, count=self._counts[self._counts.index(rule.count) + 2])

    def _rule_holds(self, points: Floats, typical: int) -> bool:
        """Whether more nodes change the density by next to a constant."""
        arguments = self._target(self.exact).arguments(points)
        rule = replace(self._sketch, count=self.exact.count)
        fewer, more = (each(*arguments, VALUE)[0] for each in (rule, self._richer(rule)))
        is_enough = error_size(fewer - more, typical, self._tolerance) < self._tolerance
        return is_enough and self._rounding_holds(points[:typical:2])

    def _rounding_holds(self, points: Floats) -> bool:
        """Whether single precision, if it is in use, is as good as double. If not, its use ends."""
        if not self._is_rough:
            return True
        density = self._target(self._sketch).density
        errors = density(points, ROUGH)[0] - density(points, VALUE)[0]
        # The errors of all the groups add up more slowly than a sketch's are scaled up.
        self._is_rough = bool(errors.std() / math.sqrt(self._every) < ROUNDING * self._tolerance)
        return self._is_rough


def _cloud(found: Candidate | None, rng: np.random.Generator) -> Floats:
    if found is None:
        raise TooRough
    return found.pilot.points[rng.permutation(resample(found.pilot.log_weights, CLOUD, rng))]
