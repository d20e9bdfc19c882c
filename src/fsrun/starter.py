"""`fsrun init`: look at a file, and write a config that runs as it stands."""

import os
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fsrun import data
from fsrun.data.advice import Undecided, all_settings, as_yaml, setting
from fsrun.data.checks.hindsight import follow_up_times, strongest
from fsrun.data.checks.missing_codes import require_no_missing_code
from fsrun.data.dataset import Dataset
from fsrun.data.patterns import is_pattern, matching_files
from fsrun.data.reading.values import name_key
from fsrun.data.spec import DataSpec
from fsrun.data.summary import DataSummary
from fsrun.errors import InputError
from fsrun.output_files import FilePath, require_free, write
from fsrun.schemas import validated
from fsrun.starter_study import study_lines, transform_choices
from fsrun.wording import count, quoted, quoted_list


@dataclass(frozen=True)
class Proposal:
    path: Path
    text: str
    summary: DataSummary
    choices: list[str]  # What was decided on the user's behalf, and why.
    strongest: list[str]  # The features that predict best on their own.

    def description(self) -> str:
        about = self.summary
        n_categorical = sum(feature.kind == "categorical" for feature in about.features)
        n_missing = sum(feature.missing for feature in about.features)
        lines = [
            f"{about.name}: {about.n_rows} rows, {count(len(about.features), 'feature')} "
            f"({n_categorical} categorical), {count(n_missing, 'missing cell')}."
        ]
        classes = [f"{name} ({n})" for name, n in zip(about.classes, about.class_counts, strict=False)]
        lines.append(f"Target {quoted(about.target)}: {', '.join(classes or about.classes) or 'a number'}.")
        lines += [*about.notes, *(f"Please check: {choice}" for choice in self.choices)]
        lines.append(
            f"Strongest single columns: {quoted_list(self.strongest)}. Is each known before the outcome? "
            "If not, add it to `drop`."
        )
        return "\n".join(lines)


def init(
    file: FilePath,
    target: str | int | list[str],
    out: FilePath | None = None,
    *,
    overwrite: bool = False,
    **settings: Any,
) -> Proposal:
    """Check a data file, and write a config that compares selection with all features.

    Parameters
    ----------
    file : path
        The table of data, in any format that fsrun reads.
    target : str, int or list of str
        The column to predict: its name, its position from 1, "first" or "last". A list names several.
    out : path or None
        Where to write the config. The default is the file's name with .yaml, in the current folder.
    overwrite : bool
        Whether the config may replace a file.
    **settings
        Further keys of the config's `dataset`, such as `encoding="cp1252"` or `group="patient"`.

    Returns
    -------
    Proposal
        The config's `path` and `text`, a `summary` of the data, the `choices` that you should check, and
        the `strongest` single features. `description()` gives the text that the command prints.

    Examples
    --------
    >>> import fsrun
    >>> from sklearn.datasets import load_breast_cancer
    >>> load_breast_cancer(as_frame=True).frame.to_csv("tumours.csv", index=False)
    >>> proposal = fsrun.init("tumours.csv", target="target")
    >>> proposal.path.name, proposal.summary.n_rows
    ('tumours.yaml', 569)
    """
    spec = validated(DataSpec, {"path": Path(file), "target": target, **settings})
    if is_pattern(pattern := str(spec.path), Path()):
        raise InputError(
            f"init looks at one file, such as {matching_files(pattern, Path())[0]}. Run it on that file. "
            f"Then, to study all the files that match, write {pattern} as the `path` in the config."
        )
    path = Path(f"{spec.display_name}.yaml" if out is None else out)
    require_free(path, overwrite, file)
    reasons: dict[str, list[str]] = {}
    choices: list[str] = []
    tried = []
    while True:
        try:
            datasets = data.load_each_target(spec, Path())
            for dataset in datasets:
                require_no_missing_code(dataset, spec)
                _require_no_follow_up(dataset, spec)
            dataset = datasets[0]
            study = study_lines(datasets)
            break
        except Undecided as question:
            written = spec.model_dump(exclude_unset=True)
            answer = dict(question.cautious)
            if "drop_classes" in answer:
                answer["drop_classes"] = [*spec.drop_classes, *answer["drop_classes"]]
            tried.append(spec)
            spec = validated(DataSpec, written | answer)
            if spec in tried:
                raise
            reasons.setdefault(next(iter(answer)), []).append(f"{question.finding} {question.fix}")
            written = {key: value for key, value in answer.items() if value is not None}
            action = f"Wrote {all_settings(written)}" if written else f"Left out `{next(iter(answer))}`"
            choices.append(f"{question.finding} {action}.")
        except InputError as error:
            if not choices:
                raise
            raise InputError("\n".join([str(error), "This follows from these choices:", *choices])) from error
    choices += transform_choices(datasets)
    if others := [each.target for each in datasets[1:]]:
        dataset = replace(dataset, notes=(*dataset.notes, f"The study also predicts {quoted_list(others)}."))
    text = _dataset_lines(spec, datasets, path.parent, reasons) + study
    write(path, text.encode(), overwrite)
    return Proposal(path, text, data.summarise(dataset), choices, strongest(dataset))


def _require_no_follow_up(dataset: Dataset, spec: DataSpec) -> None:
    kept = {name_key(name) for name in spec.keep}
    names = [name for name in follow_up_times(dataset) if name_key(name) not in kept]
    if 0 < len(names) < len(dataset.features):
        raise Undecided(
            f"{quoted_list(names)} looks like a follow-up time, which is known only after the outcome.",
            f"If it is known beforehand, move it from `drop` to {setting('keep', [*spec.keep, *names])}.",
            {"drop": [*spec.drop, *names]},
        )


def _dataset_lines(
    spec: DataSpec, datasets: list[Dataset], folder: Path, reasons: dict[str, list[str]]
) -> str:
    settings: dict[str, Any] = {"path": None, "target": None} | spec.model_dump(exclude_defaults=True)
    dataset = datasets[0]
    settings["target"] = [each.target for each in datasets] if settings.pop("targets", ()) else dataset.target
    for key in settings.keys() & {"path", "test"}:
        settings[key] = _seen_from(folder, settings[key])
    for key in settings.keys() & {"response", "test_response"}:
        files = [file.model_dump(exclude_defaults=True) for file in getattr(spec, key)]
        files = [file | {"path": _seen_from(folder, file["path"])} for file in files]
        files = [file if len(file) > 1 else file["path"] for file in files]
        settings[key] = files if len(files) != 1 else files[0]
        if not files:
            del settings[key]
    if dataset.positive is not None and len(datasets) == 1:
        settings["positive"] = dataset.classes[dataset.positive]
        reasons["positive"] = [f"Precision and recall refer to this one of {quoted_list(dataset.classes)}."]
    lines = ["dataset:"]
    for key, value in settings.items():
        for reason in reasons.get(key, ()):
            printable = "".join(letter if letter.isprintable() else " " for letter in reason)
            lines += textwrap.wrap(printable, 100, initial_indent="  # ", subsequent_indent="  # ")
        lines.append(f"  {key}: {as_yaml(value)}")
    return "\n".join(lines) + "\n"


def _seen_from(folder: Path, file: str) -> str:
    """Relative if that is short, so that the config and the data can move together."""
    path, folder = Path(file).expanduser().resolve(), folder.resolve()
    near = path.is_relative_to(folder.parent) and folder.parent != Path(folder.anchor)
    return Path(os.path.relpath(path, folder) if near or path.is_relative_to(folder) else path).as_posix()
