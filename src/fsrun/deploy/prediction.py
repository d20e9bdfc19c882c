"""`fsrun predict`: apply a saved model to a new file."""

import os
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.checks.ranges import check_scale
from fsrun.data.reading.table import RawTable
from fsrun.deploy.intervals import interval_columns
from fsrun.deploy.labels import as_array, labels_of_text
from fsrun.deploy.model import Card, Model
from fsrun.deploy.new_rows import NewRows, id_column, read_new_rows
from fsrun.deploy.sheets import Sheet, read_sheets
from fsrun.errors import InputError
from fsrun.output_files import FilePath, require_free, write
from fsrun.report.plain import csv_text
from fsrun.targets import kind_of
from fsrun.wording import MOST_NAMED, count


def predict(
    model: Model | FilePath,
    data: pd.DataFrame | FilePath,
    out: FilePath | None = None,
    *,
    trust: Iterable[str] = (),
    overwrite: bool = False,
    same_scale: str | Iterable[str] | bool = (),
    interval: bool = False,
    response: Sheet | Sequence[Sheet] | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Predict each row of a table that holds the model's features, in any order.

    Parameters
    ----------
    model : Model or path
        The `model` that `fit` returned, or the file that it saved.
    data : DataFrame or path
        The new rows. They need only the features that the model selected.
    out : path or None
        Where to write the result as CSV, if anywhere.
    trust : iterable of str
        Import paths of further types that the model's file may hold, such as your own estimator.
    overwrite : bool
        Whether `out` may replace a file.
    same_scale : str, iterable of str or bool
        Columns whose scale is as meant, although it differs from the training rows'. "all" or True
        stands for every column. Without it, such a column raises `InputError`.
    interval : bool
        For an ensemble, add `agreement low` and `agreement high` around each probability or number. They
        show how far the members agree, not where the true value lies.
    response : DataFrame, path, mapping, list of them, or None
        The sample sheet of the new rows, if the model uses covariates that `data` lacks. It is joined by
        id, as a config's `response` is.
    **settings
        How to read the file, as in a config: `id`, `encoding`, `sheet` and so on.

    Returns
    -------
    DataFrame
        A row for each row of `data`, in the same order and with a data frame's index: the id,
        `prediction` in the type of the training labels, and `probability <class>` for each class. Where any
        row needs them, also `missing features` and `far outside training`. `attrs["notes"]` has the notes.

    Examples
    --------
    >>> import fsrun
    >>> from sklearn.datasets import load_iris
    >>> iris = load_iris(as_frame=True).frame
    >>> config = {"dataset": {"target": "target"}, "selectors": ["all"], "classifiers": ["nb"]}
    >>> model = fsrun.fit(config, data=iris).model
    >>> fsrun.predict(model, iris.iloc[[0, 60, 120]])["prediction"].tolist()
    [0, 1, 2]
    """
    if not isinstance(data, pd.DataFrame | str | os.PathLike):
        raise InputError(f"`data` must be a pandas DataFrame or a file's path, not {type(data).__name__}.")
    inputs = (model, data, *(response if isinstance(response, list | tuple) else [response]))
    require_free(out, overwrite, *(given for given in inputs if isinstance(given, str | os.PathLike)))
    if not isinstance(model, Model):
        model = Model.load(model, trust)
    card = model.card
    rows = read_new_rows(model, data, settings, read_sheets(card, response))
    notes = rows.notes
    if card.versions.get("scikit-learn") != version("scikit-learn"):
        notes.append(f"The model comes from scikit-learn {card.versions.get('scikit-learn')}; fit it again.")
    flags = _missing_features(rows, notes) | _far_features(model, rows, same_scale, notes)
    predicted, probabilities = _apply(model, rows.X)
    columns = {"prediction": np.array(card.classes)[predicted] if card.classes else predicted}
    columns |= probabilities | (interval_columns(model, rows.X, notes) if interval else {}) | flags
    name, ids = _ids(rows.table, card)
    result = pd.DataFrame({f"id {name}" if name in columns else name: ids, **columns})
    if out is not None:
        write(out, csv_text(list(result), result.itertuples(index=False)).encode(), overwrite)
    if card.classes:
        result["prediction"] = as_array(card.labels or labels_of_text(card.classes))[predicted]
    if isinstance(data, pd.DataFrame):
        result.index = data.index
    result.attrs["notes"] = notes
    return result


def _apply(model: Model, X: Array) -> tuple[Array, dict[str, Array]]:
    """Each row's number or class number, and the columns of probabilities."""
    classes = model.card.classes
    try:
        predicted, scores = kind_of(classes).predict(model.estimator, model.preprocessor.apply(X))
    except InputError:
        raise
    except Exception as error:  # The estimator may be a user's own, or from another release.
        raise InputError(f"the model could not predict: {type(error).__name__}: {error}") from error
    return predicted, {
        f"probability {name}": scores[:, n] for n, name in enumerate(classes) if scores is not None
    }


def _missing_features(rows: NewRows, notes: list[str]) -> dict[str, Array]:
    gaps = np.isnan(rows.X).sum(axis=1)
    if not gaps.any():
        return {}
    notes.append(
        f"Filled missing values in {count(int(np.count_nonzero(gaps)), 'row')} from the training rows."
    )
    if (empty := gaps == rows.X.shape[1]).any():
        notes.append(
            f"No feature has a value in {rows.table.where(empty)}. The prediction there is only that for an "
            "average training row."
        )
    return {"missing features": gaps}


def _far_features(
    model: Model, rows: NewRows, same_scale: str | Iterable[str] | bool, notes: list[str]
) -> dict[str, Array]:
    features, ranges = model.card.features, model.ranges
    if np.isnan(ranges.low).sum() > len(model.card.levels):
        notes.append("The model holds no training ranges, so the scale of the new values was not checked.")
    accepted = [same_scale] if isinstance(same_scale, str | bool | int) else same_scale
    far = check_scale(rows.table, features, rows.X, ranges, [str(name) for name in accepted], notes)
    if not far.any():
        return {}
    names = np.full(len(far), "", dtype=object)
    for row in np.flatnonzero(far.any(axis=1)):
        found = [features[column] for column in np.flatnonzero(far[row])]
        names[row] = "; ".join(found[:MOST_NAMED]) + ("; ..." if len(found) > MOST_NAMED else "")
    return {"far outside training": names}


def _ids(table: RawTable, card: Card) -> tuple[str, Array]:
    """The id column, or else each row's place in the file."""
    name = id_column(table, card)
    if name is None:
        return table.unit, table.places
    codes, texts = table.texts(name)
    return name, np.array(texts, dtype=object)[codes]
