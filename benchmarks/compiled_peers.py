"""glum and Bambi with nutpie, which have no build for the Python that tallies needs.

Each runs in a process of the interpreter that `PEER_PYTHON` names, on the caller's cores, and
times itself in CPU seconds. So this file imports nothing of tallies, and suits an older Python.
"""

import functools
import logging
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from unittest import mock

import numpy as np

PYTHON = os.environ.get("PEER_PYTHON", sys.executable)
NUTPIE = {"inference_method": "nutpie", "cores": 1, "progressbar": False, "random_seed": 1}


def apart(function):
    @functools.wraps(function)
    def call(*arguments, **options):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "call.pickle")
            path.write_bytes(pickle.dumps((function.__name__, arguments, options)))
            subprocess.run([PYTHON, "-P", __file__, path], check=True, stdout=sys.stderr)
            return pickle.loads(path.read_bytes())

    return call


def cpu_timed(call):
    start = time.process_time()
    result = call()
    return time.process_time() - start, result


def median_seconds(call, repeats):
    """After a call that warms it up."""
    call()
    return statistics.median(cpu_timed(call)[0] for _ in range(repeats))


@apart
def peer_versions(*packages):
    from importlib.metadata import version

    return ", ".join(f"{name} {version(name)}" for name in packages)


@apart
def glum_seconds(predictors, outcome, repeats):
    """A Poisson estimate with standard errors."""
    from glum import GeneralizedLinearRegressor

    def estimate():
        model = GeneralizedLinearRegressor(family="poisson", alpha=0, drop_first=True, robust=False)
        model.fit(predictors, outcome, store_covariance_matrix=True).std_errors()

    return median_seconds(estimate, repeats)


@apart
def bambi_fit(formula, data, **options):
    """The seconds and smallest ESS, group effects aside, of `fit()` with its 4 x 1000 draws.

    A short run first fills the compiler's cache. The options are those of `bambi.Model`.
    """

    def fit(**sampling):
        model = bambi_model(formula, data, options)
        return cpu_timed(lambda: model.fit(**NUTPIE, **sampling))

    fit(chains=1, tune=5, draws=5)
    elapsed, result = fit(chains=4)
    return elapsed, bambi_ess(result)


@apart
def bambi_sampling(formula, data, draws, **options):
    """The same for one short chain, of whose time only nutpie's warm-up and sampling count."""
    import nutpie

    sample, runs = nutpie.sample, []

    def timed_sample(*arguments, **settings):
        runs.append(cpu_timed(lambda: sample(*arguments, **settings)))
        return runs[-1][1]

    with mock.patch.object(nutpie, "sample", timed_sample):
        result = bambi_model(formula, data, options).fit(draws, draws, chains=1, **NUTPIE)
    return runs[0][0], bambi_ess(result)


def bambi_model(formula, data, options):
    """Semicolons set off the formulas of further parameters."""
    import bambi

    return bambi.Model(bambi.Formula(*formula.split(";")), data, **options)


def bambi_ess(result):
    from arviz_stats.base import array_stats

    return min(
        float(np.min(array_stats.ess(np.asarray(values), chain_axis=0, draw_axis=1)))
        for name, values in result.posterior.data_vars.items()
        if "|" not in name or name.endswith("_sigma")
    )


@apart
def bambi_answers(formula, data, variable, draws):
    """The seconds that each answer takes after a negative binomial fit."""
    import arviz as az
    import bambi

    model = bambi.Model(formula, data, family="negativebinomial")
    posterior = model.fit(draws=draws // 4, tune=300, chains=4, **NUTPIE)

    def predict():
        means = model.predict(posterior, data=data, inplace=False)
        group = "predictions" if "predictions" in means.children else "posterior"
        return means[group]["mu"].quantile([0.5, 0.025, 0.975], ["chain", "draw"])

    tasks = {
        "predict, with intervals": predict,
        "effect": lambda: bambi.interpret.comparisons(model, posterior, variable, average_by="all"),
        "loo": lambda: az.loo(model.compute_log_likelihood(posterior, inplace=False)),
    }
    return {name: median_seconds(task, 1) for name, task in tasks.items()}


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    path = Path(sys.argv[1])
    name, arguments, options = pickle.loads(path.read_bytes())
    path.write_bytes(pickle.dumps(globals()[name].__wrapped__(*arguments, **options)))
