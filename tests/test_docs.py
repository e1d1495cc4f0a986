"""Every Python example in the README and the manual runs, page by page."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = {
    page.name: examples
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if (examples := EXAMPLE.findall(page.read_text("utf-8")))
}


@pytest.mark.parametrize("page", [page for page in PAGES if page != "published.md"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for number, example in enumerate(PAGES[page], 1):
        exec(compile(example, f"{page}, example {number}", "exec"), namespace)
    assert len(namespace) > 2


def test_the_published_analyses_agree_with_r(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = {}
    exec("".join(PAGES["published.md"]), found)
    housing = found["tenants"].summary(exponentiate=True)["median"]
    for medians, expected in [
        (found["by_department"].summary()["median"], [0.35, 0.80, 1.13, 0.92, 1.22, 0.83]),
        (found["rate_ratios"].summary()["median"][1:], [2.14, 1.47, 1.36, 0.90]),
        (housing[:6], [1.76, 3.63, 0.56, 0.69, 0.34, 1.43]),
    ]:
        assert medians.tolist() == pytest.approx(expected, rel=0.05)
