import brute_rough as brute
import pytest

pytest_plugins = ["rough_fixtures"]


@pytest.mark.parametrize("seed", range(15))
def test_x(scale, seed):
    rows = brute.random_rows(seed, numeric=1 + seed % 3, width=seed % 2)
    for m, want in [
        ("power", brute.power_cuts(rows)),
        ("discern", brute.discern_cuts(rows)),
        ("mdl", {n: brute.mdl_cuts(rows, n) for n in brute.columns(rows) if n[0] == "n"}),
    ]:
        with brute.coded(brute.arrow(rows), discretize=m, **brute.keywords(rows)) as t:
            assert {k: list(v) for k, v in t.cuts.items()} == want, m
