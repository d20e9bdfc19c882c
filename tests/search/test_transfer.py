"""The eight transfer functions, and the searches that take them."""

from math import atan, erf, exp, pi, sqrt, tanh

import numpy as np
import pytest

from fsrun.errors import InputError
from fsrun.search.base import GuardedObjective
from fsrun.search.objective import Objective
from fsrun.search.transfer import TRANSFERS, position_chances
from fsrun.selection.registry import SELECTORS

# Table 1 of Mirjalili and Lewis (2013).
PUBLISHED = {
    "s1": lambda x: 1 / (1 + exp(-2 * x)),
    "s2": lambda x: 1 / (1 + exp(-x)),
    "s3": lambda x: 1 / (1 + exp(-x / 2)),
    "s4": lambda x: 1 / (1 + exp(-x / 3)),
    "v1": lambda x: abs(erf(sqrt(pi) / 2 * x)),
    "v2": lambda x: abs(tanh(x)),
    "v3": lambda x: abs(x / sqrt(1 + x * x)),
    "v4": lambda x: abs(2 / pi * atan(pi / 2 * x)),
}
TAKERS = ["pso", "gwo", "hpsogwo", "boa", "deboa", "woa", "hho", "ssa"]


@pytest.mark.parametrize("name", PUBLISHED)
def test_an_s_shape_sets_a_bit_and_a_v_shape_flips_it(name):
    values, bits = [-1.5, 0, 0.4, 3], [True, True, False, True]
    published = [PUBLISHED[name](value) for value in values]
    assert TRANSFERS[name](np.array(values)) == pytest.approx(published)

    # A last feature is always kept, so that no mask needs repair.
    rows = np.tile([*values, 99 if name[0] == "s" else 0], (20_000, 1))
    objective = GuardedObjective(None, 5, 1)
    masks = objective.transfer(name.upper(), rows, np.random.default_rng(0), [*bits, True])[:, :4]
    assert (masks if name[0] == "s" else masks != bits).mean(axis=0) == pytest.approx(published, abs=0.015)


def test_a_v_shape_reads_only_a_step_towards_the_other_bit():
    chances = position_chances("v2", np.array([0.5, -2, 0.25, 3]), np.array([False, False, True, True]))
    assert chances == pytest.approx([tanh(0.5), 0, 1 - tanh(0.75), 1])


def test_a_v_shape_needs_masks():
    with pytest.raises(InputError, match="needs the current masks"):
        Objective(None, 2, 1).transfer("v1", [[1, 2]], np.random.default_rng(0))


@pytest.mark.parametrize("search", TAKERS)
def test_the_function_changes_the_path_and_s2_is_the_default(search):
    def path(**options):
        asked = []

        def losses(masks, limits):
            asked.append(masks.tobytes())
            return masks[:, ::2].mean(axis=1)

        SELECTORS[search].check(options, None)
        SELECTORS[search].function(Objective(losses, 60, 150), 10, np.random.default_rng(0), **options)
        return b"".join(asked)

    paths = {name: path(transfer=name) for name in TRANSFERS}
    # The V shapes agree near 0, so they may give one path if the steps are small.
    assert len({paths[name] for name in ("s1", "s2", "s3", "s4", "v2")}) == 5
    assert {len(each) for each in paths.values()} == {60 * 150}
    assert (path(), path(transfer="V3")) == (paths["s2"], paths["v3"])


def test_an_unknown_function_is_refused():
    with pytest.raises(InputError, match=r"transfer: unknown transfer function 'v5'\. Choose from: s1, "):
        SELECTORS["woa"].check({"transfer": "v5"}, None)
