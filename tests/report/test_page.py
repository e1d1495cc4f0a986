import base64
import json
import os
import re
import shutil
import subprocess
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import tallies as tl
from tallies.report import pictures

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
LABELS = [
    "<script>document.title='run'</script>",
    '"><img src=x onerror="document.title=\'run\'">',
    "東京 {{ 7 * 7 }} $x^{$ \x1b\u202e",
    "W" * 120,
]
MEASURE = """<iframe src="page.html" style="width: 320px; border: 0"></iframe><script>
onload = () => {
  const page = frames[0], root = page.document.documentElement;
  document.body.textContent = JSON.stringify({
    overflow: root.scrollWidth - root.clientWidth,
    requests: page.performance.getEntriesByType("resource").map(entry => entry.name),
    shown: [...page.document.images].map(image => image.naturalWidth > 0),
    title: page.document.title,
    text: root.innerText,
  });
};</script>"""


def report(fit, folder, **options):
    fit.report(folder / "page.html", **options)
    return BeautifulSoup((folder / "page.html").read_bytes(), "html.parser")


def words(element):
    return " ".join(element.get_text(" ").split())


@pytest.fixture(scope="module")
def admissions():
    formula = "admit | trials(applications) ~ gender + (1 | dept)"
    return tl.fit(formula, tl.dataset("admissions"), family="binomial", ess=200, rng=0)


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    rng = np.random.default_rng(0)
    data = {name: rng.choice(LABELS, 200) for name in ("</title><b>", "<i>", "g")}
    data["x"] = rng.normal(0, 1e-9, 200)
    formula = "`</title><b>` ~ `<i>` + x + (1 | g)"
    fit = tl.fit(formula, data, family="ordinal", levels=LABELS, ess=100, rng=0)
    return report(fit, tmp_path_factory.mktemp("hostile"), command=LABELS[0])


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(6000, 30))).add_prefix("x")
    formula = f"y ~ {' + '.join(data)} + (1 | g)"
    data["g"] = np.arange(6000) // 2
    data["y"] = rng.poisson(np.exp(rng.normal(2, 0.5, 3000)[data["g"]] + 0.3 * data["x17"]))
    fit = tl.fit(formula, data, family="poisson", ess=100, rng=0)
    return report(fit, tmp_path_factory.mktemp("large"))


def test_it_opens_with_the_effect_on_the_outcomes_scale(admissions, tmp_path):
    page = report(admissions, tmp_path)
    sections = ["findings", "effects", "estimates", "groups", "check", "priors", "convergence"]
    assert [each["id"] for each in page("section")] == [*sections, "reproduce"]
    sentence = re.search(
        r"gender “male” rather than “female” has no clear association with the probability of "
        r"admit: (\S+) percentage points lower \(95% interval (\S+) lower to (\S+) higher\)",
        words(page.find(id="findings")),
    )
    effect = admissions.effect("gender").summary()[["median", "lower", "upper"]].iloc[0]
    np.testing.assert_allclose(np.array(sentence.groups(), float), 100 * effect.abs(), atol=0.051)
    assert all(name in words(page.find(id="estimates")) for name in admissions.draws)
    assert str(tmp_path) not in str(page)


def test_a_failed_check_and_the_notes_come_before_the_findings(tmp_path):
    data = tl.dataset("visits")
    data.loc[0, "promotion"] = None
    fit = tl.fit("visits ~ promotion", data, family="poisson", ess=100, rng=0)
    before = words(report(fit, tmp_path).find(id="findings")).partition("On average")[0]
    assert "overdispersed" in before
    assert fit.notes[0] in before


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("visits | trials(200) ~ 1", {"family": "beta_binomial"}),
        ("days ~ 1", {"family": "ordinal", "priors": {"cutpoints": "Normal(0, 3)"}}),
        ("promotion ~ days", {"family": "binomial", "levels": ["yes", "no"]}),
        ("visits ~ days", {"family": "gamma_poisson", "zero_inflation": "1"}),
        ("visits ~ 1", {"family": "gamma_poisson_linear", "dispersion": "promotion"}),
    ],
)
def test_the_call_that_it_shows_makes_the_same_fit(formula, options, tmp_path):
    data = tl.dataset("visits")
    fit = tl.fit(formula, data, **options, ess=100, rng=7)
    names = {"data": data}
    exec(report(fit, tmp_path).pre.get_text(), names)
    pd.testing.assert_frame_equal(names["fit"].summary(), fit.summary())


def test_a_loaded_fit_gives_the_same_file_under_any_matplotlib_settings(admissions, tmp_path):
    admissions.save(tmp_path / "fit")
    with matplotlib.rc_context({"font.size": 30, "text.color": "white", "svg.fonttype": "path"}):
        other = report(tl.load(tmp_path / "fit"), tmp_path)
        assert matplotlib.rcParams["font.size"] == 30
    assert other == report(admissions, tmp_path)


def test_reports_in_two_threads_leave_the_global_settings_alone():
    first_in, second_in, first_out = (threading.Event() for _ in range(3))

    def first():
        with pictures.own_settings():
            first_in.set()
            second_in.wait(0.2)
        first_out.set()

    def second():
        first_in.wait()
        with pictures.own_settings():
            second_in.set()
            first_out.wait()
            return matplotlib.rcParams["svg.fonttype"]

    with matplotlib.rc_context({"font.size": 31}), ThreadPoolExecutor(2) as pool:
        filters = list(warnings.filters)
        assert [each.result() for each in [pool.submit(second), pool.submit(first)]] == [
            "none",
            None,
        ]
        assert matplotlib.rcParams["font.size"] == 31
        assert warnings.filters == filters


def test_labels_stay_text_in_the_page_and_its_figures(hostile):
    assert not hostile(["script", "b", "i"])
    assert hostile.pre.get_text() == LABELS[0]
    assert r"東京 {{ 7 * 7 }} $x^{$ \x1b\u202e" in words(hostile)
    for image in hostile("img"):
        svg = ElementTree.fromstring(base64.b64decode(image["src"].partition(",")[2]))
        assert not [each for each in svg.iter() if each.tag.endswith(("script", "img"))]
        assert "東京" in "".join(svg.itertext())


def test_thirty_predictors_and_thousands_of_groups_stay_short(large):
    assert "x17" in words(large.article.h3)
    assert len(large("article")) <= 13
    assert len(large.find(id="estimates").tbody("tr")) == 32
    assert len(large.find(id="groups").tbody("tr")) == 10
    assert len(str(large)) < 600_000


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
@pytest.mark.parametrize("name", ["hostile", "large"])
def test_a_phone_shows_it_whole_and_fetches_nothing(name, request, tmp_path):
    page = request.getfixturevalue(name)
    unguarded = str(page).replace("Content-Security-Policy", "")  # it must be safe without one
    (tmp_path / "page.html").write_text(unguarded, "utf-8")
    (tmp_path / "measure.html").write_text(MEASURE, "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update", "--dump-dom"]
    flags += ["--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [CHROMIUM, *flags, (tmp_path / "measure.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
    seen = json.loads(BeautifulSoup(dom, "html.parser", from_encoding="utf-8").body.get_text())
    assert (seen["overflow"], seen["requests"]) == (0, [])
    assert not re.findall(r'(?:src|href)="(?!data:|#)|url\(|@import', unguarded)
    assert seen["shown"] == [True] * len(page("img"))
    assert seen["title"] == page.title.get_text()
    assert page.pre.get_text() in seen["text"]


def test_a_failure_leaves_the_old_file(admissions, tmp_path, monkeypatch):
    (tmp_path / "page.html").write_text("old")
    monkeypatch.setattr(pictures, "of_check", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        admissions.report(tmp_path / "page.html")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_missing_folder_and_prior_draws_are_refused(admissions, tmp_path):
    with pytest.raises(tl.InputError, match="no folder"):
        admissions.report(tmp_path / "absent" / "page.html")
    prior = tl.simulate_prior("y ~ x", {"x": [0, 1, 2]}, family="poisson", ess=100, rng=0)
    with pytest.raises(tl.InputError, match="needs a posterior"):
        prior.report(tmp_path / "page.html")
