import pytest


@pytest.mark.parametrize(
    ("left", "options"),
    [("band", ""), ("low | upto(high)", ""), ("low | upto(blank)", "--fill blank=inf")],
)
def test_a_file_of_bands_in_any_form(tallies, tmp_path, left, options):
    rows = ["5+,5,Inf,,40", "0,0,0,0,120", "1-4,1,4,4,230"]
    (path := tmp_path / "bands.csv").write_text("\n".join(["band,low,high,blank,n", *rows]))
    formula = f"{left} {'+' if '|' in left else '|'} weights(n) ~ 1"
    shown = tallies(f"fit {path} '{formula}' --family gamma_poisson {options}").stdout
    line = next(
        each for each in shown.splitlines() if each.split()[:1] == ["Intercept"] and " to " in each
    )
    assert float(line.split()[1]) == pytest.approx(0.61, abs=0.02)
