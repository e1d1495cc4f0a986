import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("script", "page"),
    [("rate_and_prior.py", "tutorial-rate.md"), ("spread_and_ratings.py", "tutorial-spread.md")],
)
def test_a_script_draws_the_figures_of_its_page(script, page, tmp_path):
    runpy.run_path(ROOT / "examples" / script)["main"](tmp_path)
    shown = re.findall(r"\(figures/(.+?)\)", (ROOT / "docs" / page).read_text(encoding="utf-8"))
    assert {path.name for path in tmp_path.iterdir()} == set(shown)
