"""A trained model with all that it needs to read a new file, and its form on disk."""

import io
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel

from fsrun.data.checks.ranges import Ranges
from fsrun.data.limits import require_bytes
from fsrun.deploy.labels import Label
from fsrun.deploy.tree_safety import secure_indices
from fsrun.errors import InputError
from fsrun.models.preprocess import Preprocessor
from fsrun.models.registry import MODELS
from fsrun.models.transforms import Transform
from fsrun.output_files import FilePath
from fsrun.wording import quoted_list

_DISTANCES = ("Euclidean", "Manhattan", "Chebyshev", "Minkowski")
# What the built-in classifiers hold, besides the types that skops itself trusts.
TRUSTED = frozenset(
    {path for model in MODELS.values() for path in (model.classifier, model.regressor) if path}
    | {
        "fsrun.models.preprocess.Preprocessor",
        "fsrun.models.calibrated.CalibratedClassifier",
        "fsrun.models.decision.DecisionModel",
        "sklearn.calibration._CalibratedClassifier",
        "sklearn.calibration._SigmoidCalibration",
        "sklearn.model_selection._split.StratifiedKFold",
        "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
        "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
        # `secure_indices` answers for the contents of these.
        "sklearn.tree._tree.Tree",
        "sklearn.neighbors._kd_tree.KDTree",
        "sklearn.neighbors._ball_tree.BallTree",
        *(f"sklearn.metrics._dist_metrics.{name}Distance64" for name in _DISTANCES),
    }
)


class Card(BaseModel):
    """What a model predicts, and from what."""

    format: Literal[1, 2] = 2
    method: str
    target: str
    features: list[str]
    levels: dict[str, list[str]]
    classes: list[str]  # Empty in regression.
    threshold: float | None  # Where a numeric target was cut.
    params: dict[str, Any]  # The tuned values.
    n_rows: int
    id_column: str | None
    width: int | None  # The number of columns, if the training file had no header.
    reading: dict[str, Any]  # The training file's settings that carry over to a new one.
    versions: dict[str, str]
    # Format 1 lacks the rest.
    transform: Transform = "none"
    rarefy: int | None = None
    measured: list[str] = []  # The columns that it reads: some features, or the whole row.
    covariates: dict[str, dict[str, Any]] = {}  # Features from a sample sheet, each with its own `reading`.
    labels: list[Label] | None = None  # The classes as the training data held them, such as 0 and 1.
    positive: str | None = None
    decision_threshold: float | None = None  # The risk from which `positive` is predicted.
    class_counts: list[int] | None = None  # Among the `n_rows` rows.
    # `Ranges`' low, high, small and large, by feature. Withheld for restricted data: they are rows' values.
    ranges: list[list[float | None]] | None = None

    @property
    def columns(self) -> list[str]:
        """What a new file must hold: the features, and then any other column that the transform reads."""
        return list(dict.fromkeys([*self.features, *self.measured]))


@dataclass(frozen=True)
class Model:
    card: Card
    preprocessor: Preprocessor  # Takes the card's features, with categories as their levels' numbers.
    estimator: Any  # Fitted on class numbers.

    @property
    def ranges(self) -> Ranges:
        """The card's, or else what the scaling tells of them."""
        if self.card.ranges is not None:
            low, high, small, large = np.array(self.card.ranges, dtype=float)
            return Ranges(low, high, small, large)
        steps = self.preprocessor
        unknown = [name in self.card.levels or steps.scale == "none" for name in self.card.features]
        centre = np.where(np.array(unknown) | (steps.bins is not None), np.nan, steps.centre_)
        if steps.scale == "standard":
            return Ranges.estimated(centre, steps.spread_)
        return Ranges.between(centre - (steps.scale == "symmetric") * steps.spread_, centre + steps.spread_)

    def to_bytes(self) -> bytes:
        import skops.io

        parts = {
            "card": self.card.model_dump_json(),
            "preprocessor": self.preprocessor,
            "estimator": self.estimator,
        }
        try:
            return skops.io.dumps(parts, compression=zipfile.ZIP_DEFLATED)
        except Exception as error:  # A user's estimator can hold anything.
            raise InputError(f"skops cannot save {type(self.estimator).__name__}: {error}") from error

    @classmethod
    def load(cls, path: FilePath, trust: Iterable[str] = ()) -> Self:
        """Builds only the types in `TRUSTED` and `trust`, and those that skops trusts."""
        import skops.io

        try:
            require_bytes(str(path), Path(path).stat().st_size)
            content = Path(path).read_bytes()
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                require_bytes(str(path), sum(member.file_size for member in archive.infolist()))
            found = skops.io.get_untrusted_types(data=content)
            if strangers := sorted(set(found) - TRUSTED - set(trust)):
                raise InputError(
                    f"{path} holds types that could run any code: {quoted_list(strangers)}. "
                    "If you know them to be safe, name each with --trust TYPE."
                )
            parts = skops.io.loads(content, trusted=found)
            secure_indices(parts["estimator"])
            return cls(Card.model_validate_json(parts["card"]), parts["preprocessor"], parts["estimator"])
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        except Exception as error:  # A damaged or foreign file can fail in any way.
            reason = str(error).partition("\n")[0][:200]
            raise InputError(
                f"{path} is not a model that this release of `fsrun fit` wrote: {reason}"
            ) from error
