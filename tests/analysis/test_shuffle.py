import numpy as np
import pytest

from fsrun.data.dataset import Cut, Dataset
from fsrun.data.shuffle import shuffle_kinds, shuffled

CLASSES = {"classes": ("a", "b"), "positive": 1}
SIZES = {"equal": np.full(40, 3), "few sizes": np.arange(40) % 3 + 2, "all different": np.arange(40) + 2}


def grouped(y, groups, **more):
    return Dataset("d", np.zeros((len(y), 1)), y, ("x",), groups=groups, **more)


def likeness(y, groups):
    """The share of the variance that lies between groups."""
    means = np.bincount(groups, y) / np.bincount(groups)
    return means[groups].var() / y.var()


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("target", ["one label each", "a few mixed", "numeric", "cut"])
def test_a_shuffle_breaks_the_link_and_keeps_groups_alike(sizes, target):
    generator = np.random.default_rng(0)
    groups = generator.permutation(np.repeat(np.arange(40), SIZES[sizes]))
    y = generator.normal(size=40)[groups]
    if target in ("numeric", "cut"):
        y += generator.normal(0, 0.2, len(y))
        data = grouped(y, groups, **({**CLASSES, "cut": Cut(0.5)} if target == "cut" else {}))
    else:
        y = (y > 0).astype(int)
        y[:2] ^= target == "a few mixed"
        data = grouped(y, groups, **CLASSES)
    draws = [shuffled(data, seed).y for seed in range(30)]
    assert abs(np.mean([np.corrcoef(y, each)[0, 1] for each in draws])) < 0.15
    assert np.mean([likeness(each, groups) for each in draws]) == pytest.approx(likeness(y, groups), abs=0.03)
    assert all(np.isin(each, y).all() for each in draws)
    if sizes != "all different":
        assert all(sorted(each) == sorted(y) for each in draws)


def test_matched_pairs_stay_pairs():
    data = grouped(np.arange(60) % 2, np.arange(60) // 2, **CLASSES)
    pairs = shuffled(data, 1).y.reshape(30, 2)
    assert (pairs.sum(axis=1) == 1).all()
    assert 8 < pairs[:, 0].sum() < 22


def test_sites_of_different_sizes_keep_their_own_cases():
    sites = np.repeat([7, 3, 5], [20, 30, 50])
    data = grouped(np.arange(100) % 2, sites, **CLASSES)
    y = shuffled(data, 1).y
    assert shuffle_kinds(data) == ["within_groups"]
    assert np.array_equal(np.bincount(sites, y), np.bincount(sites, data.y))
    assert (y != data.y).mean() > 0.3


def test_a_test_file_is_shuffled_apart():
    y = shuffled(grouped(np.arange(50.0), None, n_external=10), 1).y
    assert sorted(y[40:]) == list(range(40, 50)) != y[40:].tolist()
    assert sorted(y[:40]) == list(range(40)) != y[:40].tolist()
