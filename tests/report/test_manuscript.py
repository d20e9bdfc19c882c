"""The Word file, and the methods that it shares with the page."""

import io
import re

import docx
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fsrun.data.builtin.catalogue import BUILT_IN
from fsrun.data.flow import RowFlow
from fsrun.data.summary import FeatureSummary
from fsrun.models.registry import MODELS, make_estimator
from fsrun.report import contents, flow, methods, model_text
from fsrun.report.figures import curves, grids
from fsrun.report.figures.styles import Styles
from fsrun.report.references import REFERENCES, cited_in
from fsrun.selection.registry import SELECTORS

CITATION = re.compile(r"((?:Van )?[A-Z]\w+(?: and [A-Z]\w+| et al\.)?) \(?((?:19|20)\d\d)\b")
COUNTED = {"flow": [RowFlow(read=200)]}


def citations(text):
    return {" ".join(found) for found in CITATION.findall(text)}


def models_text(stores, classifier, classes=("ill", "well"), summary=COUNTED, **recipe):
    study = stores.study(
        [stores.method("all", classifier, **recipe)], [stores.data(classes=classes, **summary)]
    )
    return methods.sections(study)["Models"]


def test_everything_is_numbered_pointed_to_and_referenced(stores):
    chosen = [stores.method(name, "rf", threshold="youden") for name in ("all", "auto", "gwo")]
    study = stores.study(chosen, [stores.data(**COUNTED)], splits=["3-fold"])
    files = contents.contents(study, map)
    word = docx.Document(io.BytesIO(files["tables.docx"]))
    parts, captions = {}, []
    for paragraph in word.paragraphs:
        if paragraph.style.name in ("Title", "Heading 1"):
            part = parts[paragraph.text] = []
        else:
            (captions if paragraph.style.name == "Caption" else part).append(paragraph.text)
    assert list(parts) == ["toy", "Answer", "Data", "Methods", "Results", "References", "Supplement"]

    listed = list(filter(None, parts.pop("References")))
    text = " ".join(line for lines in parts.values() for line in lines)
    assert len(listed) > 8
    assert listed == sorted(REFERENCES[each] for each in citations(" ".join([text, *captions])))

    labels = list(dict.fromkeys(caption.partition(".")[0] for caption in captions))
    for prefix in ("Table ", "Figure ", "Table S", "Figure S"):
        numbers = [int(label[len(prefix) :]) for label in labels if re.fullmatch(rf"{prefix}\d+", label)]
        assert numbers == list(range(1, max(numbers) + 1))
    assert [label for label in labels if f"{label} (" not in text] == []
    assert sum(label.startswith("Table") for label in labels) == len(study.tables) + 1  # And the flow.
    assert len(word.inline_shapes) == sum(name.endswith(".png") for name in files)


def test_every_citation_has_its_reference():
    texts = [each.citation for each in SELECTORS.values()] + [each.credit for each in BUILT_IN.values()]
    for text in [*texts, *(name for name, _ in model_text.MODEL_FACTS.values())]:
        assert cited_in([text]) == sorted(REFERENCES[each] for each in citations(text))
    for citation, reference in REFERENCES.items():
        assert reference.startswith(citation.split()[0])
        assert f"({citation[-4:]})" in reference


@pytest.mark.parametrize("kind", [name for name, model in MODELS.items() if model.extra != "neural"])
def test_the_stated_defaults_are_the_estimators_own(kind):
    if MODELS[kind].extra:
        pytest.importorskip(MODELS[kind].extra)
    assert kind in model_text.MODEL_FACTS
    for task in ["classification", "regression"][: 1 + bool(MODELS[kind].regressor)]:
        stated = model_text.main_settings(kind, task == "classification")
        assert stated.items() <= make_estimator(kind, {}, task, 0).get_params().items()


def test_the_default_logistic_regression_has_the_penalty_that_the_text_states(stores):
    assert "an L2 (ridge) penalty, whose inverse strength C was fixed at 1." in models_text(stores, "lr")
    X, y = np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 2
    model = make_estimator("lr", {"tol": 1e-10}, "classification", 0).fit(X, y)
    # Where the log loss plus half the squared coefficients is least, the two gradients cancel.
    assert X.T @ (y - model.predict_proba(X)[:, 1]) == pytest.approx(model.coef_[0], abs=1e-5)


@pytest.mark.parametrize(
    ("classifier", "settings", "expected"),
    [
        ("lr", {"params": {"l1_ratio": 1}}, "an L1 (lasso) penalty"),
        ("lr", {"params": {"C": 0.2}}, "C was fixed at 0.2"),
        ("lr", {"params": {"penalty": None}}, "logistic regression with no penalty"),
        ("lr", {"tune": {"classifier.C": [1, 10]}}, "C was tuned"),
        ("lr", {"classes": ()}, "linear regression with no penalty"),
        ("lr", {}, "at a risk above 0.5"),
        ("lr", {"threshold": 0.2}, "at a risk of 0.2 or more"),
        ("lr", {"threshold": {"sensitivity": 0.9}}, "reached a sensitivity of 90%"),
        ("lr", {"threshold": "youden", "classes": "abc"}, "relative to its share"),
        ("lr", {"params": {"class_weight": "balanced"}}, "were corrected for the balancing"),
        ("lr", {"preprocess": {"balance": "smote"}, "summary": {}}, "were not corrected for the balancing"),
        ("svm", {}, "by the sign of the decision function"),
        ("svm", {"classes": ()}, "standardised target"),
    ],
)  # fmt: skip
def test_the_penalty_and_threshold_follow_the_config(stores, classifier, settings, expected):
    assert expected in models_text(stores, classifier, **settings)


def test_the_flow_and_events_per_parameter_keep_the_test_file_apart(stores):
    flows = [RowFlow(read=210, dropped={"no_target": 7, "copy": 3}), RowFlow(read=50)]
    data = stores.data(features=3, n_rows=250, n_external=50, flow=flows, external_counts=[10, 40])
    data.class_counts = [30, 170]
    data.features.append(FeatureSummary(name="stage", kind="categorical", missing=0, levels=list("1234")))
    assert flow.flow_table([data]).texts() == [
        ["Rows read", "210", "50"],
        ["Left out: no value of the target", "7", "0"],
        ["Left out: the same values as an earlier row", "3", "0"],
        ["Rows analysed", "200", "50"],
        ["Events (y = ill)", "30 (15.0%)", "10 (20.0%)"],
        ["Non-events (y = well)", "170 (85.0%)", "40 (80.0%)"],
        ["Candidate features", "4", ""],
        ["Candidate parameters", "6", ""],
        ["Events per parameter", "5.0", ""],
    ]
    data.positive = 1
    assert flow.per_parameter(data) == ("rows of the smallest class", 5.0)


def test_an_earlier_store_claims_no_count_that_it_lacks(stores):
    table = flow.flow_table([stores.data(n_external=50)])
    assert table.texts()[0] == ["Rows analysed", "150", "50"]
    assert table.texts()[-1][0] == "Rows per parameter"  # Its class counts mix the two files.
    assert "Run the study again" in table.notes[-1]


def test_figures_count_each_row_once_and_show_the_auc(stores):
    study = stores.study([stores.method("all")], splits=["5-fold"], repeats=4)
    (series,) = study.series
    (drawing,) = grids.confusion([series])
    counts = np.reshape([int(text.get_text()) for text in drawing.figure.axes[0].texts], (2, 2))
    assert counts.sum(axis=1).tolist() == [100, 100]
    assert counts == pytest.approx(np.sum(series.matrices, axis=0) / 4, abs=0.5)

    (drawing,) = curves.roc([series], Styles([series]))
    auc = np.mean([roc_auc_score(each.truth == 0, each.scores[:, 0]) for each in series.predictions])
    (legend,) = drawing.figure.axes[0].artists
    assert [text.get_text() for text in legend.texts] == [f"{auc:.3f}"]


def test_the_methods_say_which_data_set_a_step_is_for_and_what_was_tuned(stores):
    ranked = stores.method("anova", tune={"selector.k": [2, 3]})
    datasets = [stores.data("first"), stores.data("second", classes=())]
    text = methods.sections(stores.study([ranked, stores.method("pso")], datasets))["Feature selection"]
    assert "k = tuned" in text
    assert re.search(r"For pso\+knn on first, [^.]* accuracy .* For pso\+knn on second, [^.]* by R²", text)
