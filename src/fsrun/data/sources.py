"""Read all the files that a data set's spec names, and join them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from fsrun.data.advice import setting
from fsrun.data.flow import RowFlow
from fsrun.data.join import id_column, join
from fsrun.data.reading.files import read_table
from fsrun.data.reading.frames import from_frame
from fsrun.data.reading.recode import recoded
from fsrun.data.reading.table import RawTable
from fsrun.data.reading.values import name_key
from fsrun.data.spec import MEANING_KEYS, DataSpec, FileSpec
from fsrun.errors import InputError, unknown
from fsrun.wording import quoted


@dataclass(frozen=True)
class Sources:
    targets: dict[str, str]  # Each target as the config writes it, and its column.
    flows: list[RowFlow]
    table: RawTable
    test: RawTable | None = None


def read_sources(spec: DataSpec, folder: Path, frame: pd.DataFrame | None) -> Sources:
    """The main and any test table, joined to their responses."""
    stated = spec.targets or (str(spec.target),)
    wanted = [name for name in (*(() if spec.response else stated), spec.id, *spec.group_columns) if name]
    codes = [*spec.group_columns, *spec.categorical]
    if spec.id and not spec.response:  # In a join, 007 must still match 7.
        codes.append(spec.id)
    table = (
        read_table(spec, folder, wanted, codes) if frame is None else from_frame(str(spec.path), frame, spec)
    )
    table = recoded(table, strict=True)
    responses = _responses(spec, spec.response, folder, strict=True)
    targets = [_target_column(spec, name, table, responses, folder) for name in stated]
    if len(set(targets)) < len(targets):
        raise InputError(f"{table.source}: `target` names {quoted(max(targets, key=targets.count))} twice.")
    if spec.target == "last" and name_key(targets[0]) != "last":  # A bare pattern does not say so.
        table.notes.append("The last column is the target.")
    test, flows = None, [RowFlow(read=len(table))]
    if spec.test is not None:
        header = spec.header if isinstance(spec.header, bool) else None  # Line numbers are the main file's.
        options = spec.model_copy(update={"path": spec.test, "skip_lines": (), "header": header})
        sparse = [name for name in table.columns if name.startswith("feature ")]
        test = recoded(read_table(options, folder, [*wanted, *sparse], codes))
        flows.append(RowFlow(read=len(test)))
        advice = "If its targets are in another file, add `test_response: FILE`."
        test = _joined(spec, test, _responses(spec, spec.test_response, folder) or responses, targets, advice)
    table = _joined(spec, table, responses, targets, _join_advice(spec, table, responses, folder))
    for name in spec.covariates:
        if responses and not table.lookup(name):
            responses[-1].find(name, "`covariates`")
    for name in spec.recode:
        if not any(other.lookup(name) for other in responses):
            table.find(name, "`recode`")
    for flow, joined in zip(flows, (table, test), strict=False):
        flow.drop("unmatched", flow.read - len(joined or ()))
    return Sources(dict(zip(stated, targets, strict=True)), flows, table, test)


def _responses(
    spec: DataSpec, files: Sequence[FileSpec], folder: Path, strict: bool = False
) -> list[RawTable]:
    wanted = [name for name in (spec.target, *spec.targets, spec.id, *spec.group_columns) if name]
    codes = [*spec.group_columns, *(spec.categorical if spec.covariates else ())]
    shared = {key: getattr(spec, key) for key in MEANING_KEYS}
    tables = []
    for file in files:
        options = file.model_copy(update={key: getattr(file, key) or value for key, value in shared.items()})
        table = read_table(options, folder, wanted, codes)
        if table.by_position and list(table.columns) == ["class"]:  # A CLS file gives its classes no name.
            name = str(spec.target)
            table = replace(table, columns={name: table.columns["class"]}, declared=frozenset([name]))
        tables.append(recoded(table, strict))
    return tables


def _target_column(
    spec: DataSpec, stated: str, table: RawTable, responses: Sequence[RawTable], folder: Path
) -> str:
    """By its name, else by its position in the last file: a number from 1, `first` or `last`."""
    if found := next(filter(None, (other.lookup(stated) for other in responses or [table])), None):
        return found
    home = responses[-1] if responses else table
    names = list(home.columns)
    positions = {"first": names[0], "last": names[-1]} | {str(n): name for n, name in enumerate(names, 1)}
    if stated.casefold() in positions:
        return positions[stated.casefold()]
    if responses or table.unit != "column":
        return home.find(
            stated, "target", "" if responses else "If it is in another file, add `response: FILE`."
        )
    if table.origins:
        raise InputError(f"{table.source}: {unknown('target column', stated, table.origins)}")
    is_gct = ".gct" in str(spec.path).lower()
    beside = _beside(spec, folder, "*.cls" if is_gct else "data_clinical_*")[::-1]  # Samples, then patients.
    fix = (
        setting("response", beside[0] if len(beside) == 1 else beside)
        if 0 < len(beside) < 3
        else "`response: FILE`"
    )
    return table.find(stated, "target", f"If it is in another file, add {fix}.")


def _joined(
    spec: DataSpec, table: RawTable, responses: Sequence[RawTable], targets: Sequence[str], advice: str
) -> RawTable:
    for response in responses:
        table.notes.extend(response.notes)
        roles = [*spec.group_columns, *spec.subgroups, *filter(None, [spec.date]), *spec.covariates]
        own_targets = list(filter(None, map(response.lookup, targets)))
        twice = [name for name in own_targets if table.lookup(name)] + [
            name
            for name in spec.covariates
            if name in response.columns and name in table.columns and name not in table.origins
        ]
        if twice:
            raise InputError(f"{quoted(twice[0])} is in {table.source} and in {response.source}. Rename one.")
        names = [*own_targets, *_brought(response, table, roles)]
        table = join(table, id_column(table, spec.id), response, names, advice)
    return table


def _brought(response: RawTable, table: RawTable, groups: Collection[str]) -> list[str]:
    """Those of `groups` that only the response has. An exact name counts for more than a similar one."""
    exact = [name for name in groups if name in response.columns and name not in table.columns]
    return exact + [found for name in groups if not table.lookup(name) and (found := response.lookup(name))]


def _join_advice(spec: DataSpec, table: RawTable, responses: Sequence[RawTable], folder: Path) -> str:
    if (
        len(responses) == 1
        and "PATIENT_ID" in responses[0].columns
        and "SAMPLE_ID" not in responses[0].columns
    ):
        link = [*_beside(spec, folder, "data_clinical_sample*"), "FILE"][0]
        both = setting("response", [link, spec.response[0].path])
        return f"Name the file that links samples to patients first: {both}."
    if table.unit == "line" and not table.fixed_layout:
        return "If each sample is a column, add `samples_in: columns`. Otherwise set `id` for each file."
    return "Set `id` for each file."


def _beside(spec: DataSpec, folder: Path, pattern: str) -> list[str]:
    """Files in the main file's folder, as the config would name them."""
    home = Path(str(spec.path)).parent
    return sorted((home / path.name).as_posix() for path in (folder / home.expanduser()).glob(pattern))
