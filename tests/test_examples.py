import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("script", "pages"),
    [
        ("rate_and_prior.py", ["docs/tutorial-rate.md"]),
        ("spread_and_ratings.py", ["docs/tutorial-spread.md"]),
        ("curves_and_forecasts.py", ["docs/terms.md"]),
        ("fit_figures.py", ["README.md", "docs/figures.md", "docs/means.md", "docs/surveys.md"]),
    ],
)
def test_a_script_draws_the_figures_of_its_pages(script, pages, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")  # so that no browser is found to photograph the report
    runpy.run_path(ROOT / "examples" / script)["main"](tmp_path)
    text = "".join((ROOT / page).read_text(encoding="utf-8") for page in pages)
    shown = re.findall(r"\((?:docs/)?figures/(.+?)\)", text)
    assert {path.name for path in tmp_path.iterdir()} == set(shown)
