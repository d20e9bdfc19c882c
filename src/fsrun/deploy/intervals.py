"""The columns that `fsrun predict --interval` adds."""

from fsrun.arrays import Array
from fsrun.deploy.model import Model
from fsrun.errors import InputError
from fsrun.models.agreement import Z, agreement


def interval_columns(model: Model, X: Array, notes: list[str]) -> dict[str, Array]:
    classes = model.card.classes
    found = agreement(model.estimator, model.preprocessor.apply(X), len(classes))
    if found is None:
        raise InputError(
            f"the interval comes from the members of an ensemble, and {model.card.method} is not an ensemble "
            "of two or more. Leave out the interval, or fit a method with the classifier `ensemble`."
        )
    notes.append(
        f"The agreement interval is the answer ± {Z} standard errors of the mean of {len(found.members)} "
        "members. It shows only how far they agree. The true value or risk is often outside it."
    )
    return {
        f"agreement {side} {name}".strip(): values[:, number]
        for number, name in enumerate(classes or [""])
        for side, values in zip(("low", "high"), found.interval, strict=True)
    }
