import numpy as np
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.ensemble import BaggingClassifier
from sklearn.tree import DecisionTreeClassifier

from fsrun.errors import InputError
from fsrun.models.registry import MODELS, make_estimator, seeded


@pytest.mark.parametrize("kind", MODELS)
def test_each_name_gives_a_seeded_estimator_of_the_right_sort(kind):
    classifier = make_estimator(kind, {}, "classification", 3)
    assert is_classifier(classifier)
    assert {value for name, value in classifier.get_params().items() if name.endswith("random_state")} <= {3}
    if MODELS[kind].regressor:
        assert is_regressor(make_estimator(kind, {}, "regression", 3))
    else:
        with pytest.raises(InputError, match="predicts classes"):
            make_estimator(kind, {}, "regression", 3)


def test_a_seed_that_is_set_is_kept():
    bag = seeded(BaggingClassifier(DecisionTreeClassifier(), random_state=1), 9)
    assert (bag.random_state, bag.estimator.random_state) == (1, 9)


def test_an_import_path_names_an_estimator():
    ridge = make_estimator("sklearn.linear_model.Ridge", {"alpha": 1e-9}, "regression", 0)
    assert ridge.fit(np.arange(4)[:, None], [1, 3, 5, 7]).coef_ == pytest.approx([2])


@pytest.mark.parametrize(
    ("kind", "params", "message"),
    [
        ("smv", {}, "Did you mean 'svm'"),
        ("svm", {"kernal": "rbf"}, "Did you mean 'kernel'"),
        ("no_such.Model", {}, "cannot import"),
        ("pathlib.Path", {}, "not a scikit-learn estimator"),
    ],
)
def test_mistakes_are_named(kind, params, message):
    with pytest.raises(InputError, match=message):
        make_estimator(kind, params, "classification", 0)
