"""The manual's new family needs nothing but its line in the registry."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import tallies as tl
from tallies.families import FAMILIES

ROOT = Path(__file__).parents[2]
SOURCE = re.search(
    r"```python\n(.*?)```", (ROOT / "docs/contributing.md").read_text("utf-8"), re.S
)[1]


def test_it_fits_predicts_and_saves(monkeypatch, tmp_path):
    namespace = {}
    exec(SOURCE, namespace)
    monkeypatch.setitem(FAMILIES, "geometric", namespace["GeometricFamily"]())
    arguments = "visits ~ promotion + offset(log(days)) + (1 | site)", tl.dataset("visits")
    tl.fit(*arguments, family="geometric", rng=0).save(tmp_path / "fit")
    fit = tl.load(tmp_path / "fit")
    same = tl.fit(
        *arguments, family="gamma_poisson", priors={"shape": "LogNormal(0, 0.001)"}, rng=0
    )
    effects = [each.effect("promotion").summary().iloc[0] for each in (fit, same)]
    assert effects[0]["median"] == pytest.approx(effects[1]["median"], abs=0.2 * effects[1]["sd"])
    assert fit.loo().elpd == pytest.approx(same.loo().elpd, abs=1)


def test_the_contract_tests_pick_it_up():
    contract = Path(__file__).with_name("test_contract.py")
    script = (
        f"{SOURCE}\nimport pytest, tallies.families\n"
        "tallies.families.FAMILIES['geometric'] = GeometricFamily()\n"
        f"raise SystemExit(pytest.main([{str(contract)!r}, '-q', '-k', 'geometric']))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert "30 passed" in result.stdout
