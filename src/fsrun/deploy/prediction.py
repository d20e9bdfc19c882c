"""`fsrun predict`: apply a saved model to a new file."""

from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsrun.data.advice import counted
from fsrun.data.features import read_like
from fsrun.data.files import LAYOUT_KEYS, TYPED, read_table
from fsrun.data.formats import from_frame
from fsrun.data.ids import named_like_id
from fsrun.data.spec import FileSpec
from fsrun.data.table import Table
from fsrun.deploy.model import Card, Model
from fsrun.deploy.output import FilePath, require_free, write
from fsrun.deploy.settings import validated
from fsrun.errors import InputError
from fsrun.report.plain import csv_text


def predict(
    model: Model | FilePath,
    data: pd.DataFrame | FilePath,
    out: FilePath | None = None,
    *,
    trust: Iterable[str] = (),
    overwrite: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """Predict each row of a table that holds the model's features, in any order.

    Parameters
    ----------
    model : Model or path
    data : DataFrame or path
    out : path or None
        Where to write the result as CSV, if anywhere.
    trust : iterable of str
        Import paths of further types that the model's file may hold, such as your own estimator.
    overwrite : bool
    **settings
        How to read the file, as in a config: `id`, `encoding`, `sheet` and so on.

    Returns
    -------
    DataFrame
        The id, `prediction`, and `probability <class>` for each class. `attrs["notes"]` has the notes.
    """
    require_free(out, overwrite, *(given for given in (model, data) if isinstance(given, str | Path)))
    if not isinstance(model, Model):
        model = Model.load(model, trust)
    card = model.card
    table = _read(card, data, settings)
    notes = list(table.notes)
    if card.versions.get("scikit-learn") != version("scikit-learn"):
        notes.append(f"The model comes from scikit-learn {card.versions.get('scikit-learn')}; fit it again.")
    X = read_like(table, card.features, card.levels, card.width, notes)
    columns: dict[str, Any] = {}
    try:
        prepared = model.preprocessor.apply(X)
        predicted = np.ravel(model.estimator.predict(prepared))
        columns["prediction"] = np.array(card.classes)[predicted] if card.classes else predicted
        if card.classes and hasattr(model.estimator, "predict_proba"):
            scores = np.zeros((len(X), len(card.classes)))
            scores[:, model.estimator.classes_] = model.estimator.predict_proba(prepared)
            columns |= {f"probability {name}": scores[:, n] for n, name in enumerate(card.classes)}
    except InputError:
        raise
    except Exception as error:  # The estimator may be a user's own, or from another release.
        raise InputError(f"the model could not predict: {type(error).__name__}: {error}") from error
    if (gaps := np.isnan(X).sum(axis=1)).any():
        columns["missing features"] = gaps
        notes.append(
            f"Filled missing values in {counted(int(np.count_nonzero(gaps)), 'row')} from the training rows."
        )
    name, ids = _ids(table, card)
    result = pd.DataFrame({f"id {name}" if name in columns else name: ids, **columns})
    result.attrs["notes"] = notes
    if out is not None:
        write(out, csv_text(list(result), result.itertuples(index=False)).encode(), overwrite)
    return result


def _read(card: Card, data: pd.DataFrame | FilePath, settings: dict[str, Any]) -> Table:
    if isinstance(data, pd.DataFrame):
        return from_frame("the data frame", data, validated(FileSpec, card.reading | settings))
    known = card.reading | (
        {} if card.width else {"header": True}
    )  # Names may be numbers, as wavelengths are.
    if any(suffix.lower() in TYPED for suffix in Path(data).suffixes):
        known = {key: value for key, value in known.items() if key not in LAYOUT_KEYS}
    options = validated(FileSpec, {**known, **settings, "path": Path(data)})
    stated = options.id or card.id_column
    return read_table(options, Path(), card.features, [stated] if stated else ())


def _ids(table: Table, card: Card) -> tuple[str, Any]:
    """The stated id, else the training file's, else any that the file has, else the place in the file."""
    name = table.find(table.options.id, "id") if table.options.id else table.lookup(card.id_column or "")
    others = (column for column in table.columns if named_like_id(column) and column not in card.features)
    name = name or table.row_names or next(others, None)
    if name is None:
        return table.unit, table.places
    codes, texts = table.texts(name)
    return name, np.array(texts, dtype=object)[codes]
