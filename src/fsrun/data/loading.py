"""From a data set's spec to a Dataset, with every check that comes before any work."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data import features, target
from fsrun.data.advice import Problems, Undecided, added, setting
from fsrun.data.builtin import bundled, gdsc
from fsrun.data.builtin.catalogue import BUILT_IN, DownloadListener
from fsrun.data.checks import ids, repeats, subjects
from fsrun.data.checks.batches import batch_notes
from fsrun.data.checks.copies import copies_look_natural, could_coincide, first_copies
from fsrun.data.checks.dates import holds_dates
from fsrun.data.checks.giveaways import giveaways
from fsrun.data.checks.groups import Grouping, read_groups, stated_groupings
from fsrun.data.checks.ranges import Ranges, check_scale
from fsrun.data.checks.subjects import Suspect
from fsrun.data.common_features import common_features
from fsrun.data.dataset import Dataset
from fsrun.data.features import Features
from fsrun.data.flow import RowFlow
from fsrun.data.join import id_column
from fsrun.data.reading.frames import from_frame
from fsrun.data.reading.table import RawTable
from fsrun.data.row_labels import read_ids, read_subgroups
from fsrun.data.sources import Sources, read_sources
from fsrun.data.spec import MEANING_KEYS, CutSpec, DataSpec
from fsrun.data.split_columns import date_ranks, group_names
from fsrun.data.target import Target
from fsrun.errors import InputError
from fsrun.wording import count, quoted, quoted_list

MOST_COPIES = 0.05
FROM_SHEET = "To use a column of the sample sheet as a feature, list it in `covariates`."


def load_each_target(
    spec: DataSpec, folder: Path, progress: DownloadListener | None, frame: pd.DataFrame | None
) -> list[Dataset]:
    if not spec.targets:
        return [load(spec, folder, progress, frame)]
    sources = read_sources(spec, folder, frame)
    return [_DatasetBuilder(each, sources).build() for each in spec.for_each_target()]


def load(
    spec: DataSpec, folder: Path, progress: DownloadListener | None, frame: pd.DataFrame | None
) -> Dataset:
    if spec.name is None:
        return _DatasetBuilder(spec, read_sources(spec, folder, frame)).build()
    source = BUILT_IN[spec.name]
    frame, notes = gdsc.read(spec.drug, progress) if spec.name == "gdsc" else bundled.read(spec.name)
    defaults: dict[str, object] = {"target": source.target, "duplicates": spec.duplicates or "keep"}
    if source.sides and spec.cut is None and spec.task != "regression":
        defaults["cut"] = CutSpec(quantile=0.5)
    if spec.task != "regression":
        defaults["positive"] = spec.positive or source.positive
    if source.site and source.site not in spec.group_columns:
        frame = frame.drop(columns=source.site)
    table = replace(from_frame(spec.display_name, frame, spec), notes=notes)
    sources = Sources({source.target: source.target}, [RowFlow(read=len(table))], table)
    dataset = _DatasetBuilder(spec.model_copy(update=defaults), sources).build()
    title = "" if spec.label else " ".join(filter(None, [source.title, spec.drug]))
    return replace(dataset, title=title, credit=source.credit, restricted=source.restricted)


class _DatasetBuilder:
    """Decides what each column and row is for. Only the main table decides; a test table follows it."""

    def __init__(self, spec: DataSpec, sources: Sources) -> None:
        table, test = sources.table, sources.test
        self.spec, self.table, self.test = spec, table, test
        self.target, self.targets = sources.targets[str(spec.target)], list(sources.targets.values())
        self.flows = deepcopy(sources.flows)  # Each target drops its own rows.
        self.built_in = BUILT_IN.get(spec.name or "")
        self.notes = [*table.notes, *(test.notes if test else ())]
        self.problems = Problems()
        self.groupings = stated_groupings(table, spec)
        self.group_columns = [grouping.column for grouping in self.groupings]
        self.id = id_column(table, spec.id) if spec.id or spec.response else None
        self.date = table.find(spec.date, "`date`") if spec.date else None
        roles = {self.date: "date", self.id: "id"} | dict.fromkeys(self.group_columns, "group")
        if role := roles.get(self.target):
            raise InputError(f"{table.source}: the target {quoted(self.target)} cannot also be the `{role}`.")
        self.stated = {
            key: {table.find(name, f"`{key}`") for name in getattr(spec, key)}
            for key in ("drop", "keep", "categorical")
        }
        self.covariates = list(dict.fromkeys(table.find(name, "`covariates`") for name in spec.covariates))
        roles |= dict.fromkeys(self.targets, "target")
        for name in self.covariates:
            if name in roles:
                raise InputError(
                    f"{table.source}: the covariate {quoted(name)} cannot also be the `{roles[name]}`."
                )
        hint = FROM_SHEET if spec.response else ""
        self.always = [table.find(name, "`always`", hint) for name in spec.always]
        self.subgroups = list(dict.fromkeys(table.find(name, "`subgroups`") for name in spec.subgroups))
        if self.target in self.subgroups:
            raise InputError(f"{table.source}: the target {quoted(self.target)} cannot be in `subgroups`.")

    def build(self) -> Dataset:
        problems = self.problems
        with problems:
            answers = self._read_target()
        table, test = self.table, self.test
        with problems:
            self.groups = read_groups([table], self.groupings)
        with problems:
            dates = date_ranks(table.home(self.date), self.date) if self.date else None
        with problems:
            found = self._features()
        problems.stop()
        candidates = [] if self.built_in else self._check_for_leaks(found, answers)
        X, y, groups = found.X, answers.y, self.groups
        if self.built_in:
            self._note_idle_keep(found, set())
        if test:
            X, y = self._with_test_rows(test, found, answers)
            external = self._external_rows(test, candidates, X, replace(answers, y=y))
            self.test = test.take(external)
            self.flows[1].drop("shared_subject", len(test) - len(self.test))
            rows = np.concatenate([np.ones(len(table), dtype=bool), external])
            X, y, groups = X[rows], y[rows], read_groups([table, self.test], self.groupings)
        kept = self._rows_to_keep(X, y, groups)
        for flow, part in zip(self.flows, (slice(len(table)), slice(len(table), None)), strict=False):
            flow.drop("copy", np.count_nonzero(~kept[part]))
        if not kept.all():
            X, y, groups = X[kept], y[kept], None if groups is None else groups[kept]
        tables = [table, *([self.test] if self.test else [])]
        own = kept[: len(table)]
        own_id = self.id or next(iter([*self.id_columns, *self.group_columns]), None)
        return Dataset(
            name=self.spec.display_name,
            X=X,
            y=y,
            features=tuple(found.names),
            target=self.target,
            categories={n: found.levels[name] for n, name in enumerate(found.names) if name in found.levels},
            classes=answers.classes,
            positive=target.positive_class(table, answers, self.spec.positive, self.notes),
            cut=answers.cut,
            groups=groups,
            group_names=() if self.groups is None else group_names(table, self.groupings, self.groups, own),
            dates=None if dates is None else dates[own],
            n_external=int(kept[len(table) :].sum()),
            notes=tuple(self.notes),
            flow=tuple(self.flows),
            width=table.width,
            always=self._forced_columns(found),
            covariates=tuple(n for n, name in enumerate(found.names) if name in self.covariates),
            covariate_reading={
                name: table.home(name).options.model_dump(include=MEANING_KEYS, exclude_defaults=True)
                for name in self.covariates
            },
            id_column=own_id,
            ids=read_ids(tables, None if own_id in self.group_columns and not self.id else own_id, kept),
            subgroups=tuple(
                read_subgroups(tables, name, kept, name in self.stated["categorical"])
                for name in self.subgroups
            ),
        )

    def _forced_columns(self, found: Features) -> tuple[int, ...]:
        if absent := [name for name in self.always if name not in found.names]:
            finding = f"{self.table.source}: `always` names {quoted(absent[0])}, which is not a feature."
            if absent[0] in self.table.origins and absent[0] not in (*self.covariates, *self.targets):
                finding += f" {FROM_SHEET}"
            raise InputError(" ".join([finding, *(note for note in self.notes if quoted(absent[0]) in note)]))
        return tuple(sorted({found.names.index(name) for name in self.always}))

    def _note_idle_keep(self, found: Features, leaks: set[str]) -> None:
        """`keep` on a column that looks like no id and no leak was probably meant as `always`."""
        idle = self.stated["keep"] - leaks - set(self.always)
        names = [n for n in found.names if n in idle and len(found.levels.get(n, ())) <= features.FEW_LEVELS]
        doubts = Problems()
        id_like = ids.find_ids(self.table, names, self.spec, doubts)
        if names := [n for n in names if n not in id_like and quoted(n) not in " ".join(doubts.errors)]:
            self.notes.append(
                f"A selector may still leave out {quoted_list(names)}, because `keep` only lets a column "
                "pass the checks for ids and leaks. To have a feature in every subset, list it in `always`."
            )

    def _read_target(self) -> Target:
        """Also drops the rows that have no target."""
        spec, name, test, home = self.spec, self.target, self.test, self.table.home(self.target)
        self.numeric = target.is_numeric(home, name, spec)
        if self.numeric and spec.cut is None and spec.task is None:
            self.notes.append(f"{quoted(name)} is a number, so the task is regression.")
        if spec.drop_classes and not self.numeric:
            classes = home.labels(name)[1]
            classes += tuple(test.labels_among(test.find(name, "target"), classes)[2]) if test else ()
            for label in spec.drop_classes:
                target.class_number(home, label, classes, "drop_classes")
        self.table = self._labelled(self.table, self.flows[0])
        self.test = self._labelled(test, self.flows[1]) if test else None
        return target.read_target(self.table.home(name), name, self.numeric, spec, self.notes)

    def _check_for_leaks(self, found: Features, answers: Target) -> list[Suspect]:
        """Returns the columns that may name subjects."""
        table, problems = self.table, self.problems
        settled = {*self.targets, self.date or self.target}.union(*self.stated.values())
        # A covariate is tried as any other feature is, and not as one more column of the sheet.
        others = {name: home for name, home in table.origins.items() if name not in self.covariates}
        joined = replace(table, origins=others) if self.covariates else table
        candidates = subjects.suspects(joined, found, self.id_columns, self.group_columns, settled)
        with problems:
            self._require_grouped(candidates, found.X, answers)
        # A column that names subjects has many texts and may fix the target, but that is one problem.
        told = " ".join(problems.errors)
        for name in (name for name in found.crowded if quoted(name) not in told):
            with problems:
                features.refuse_many_texts(table.home(name), name, self.spec)
        if not found.names:
            problems.stop()
            raise InputError(" ".join([f"{table.source} has no column left as a feature.", *self.notes]))
        ways = giveaways(found.X, answers, set(found.categorical), self.groups)
        leaks = {found.names[n]: way for n, way in ways.items() if found.names[n] not in self.stated["keep"]}
        for way in dict.fromkeys(leaks.values()):
            if names := [name for name in leaks if leaks[name] == way and quoted(name) not in told]:
                with problems:
                    self._refuse_giveaway(names, way)
        if problems.errors and not told and not self.test:
            with problems:
                self._rows_to_keep(found.X, answers.y, self.groups)
        problems.stop()
        self._note_idle_keep(found, {found.names[number] for number in ways})
        self.notes += batch_notes(table, answers, self.target, self.groupings)
        return candidates

    def _labelled(self, table: RawTable, flow: RowFlow) -> RawTable:
        name = table.find(self.target, "target")
        return table.take(
            target.usable_rows(table.home(name), name, self.numeric, self.spec, self.notes, flow)
        )

    def _features(self) -> Features:
        """Also finds the id columns whose repeats the config has not yet accounted for."""
        table, spec = self.table, self.spec
        dropped, asked = (
            self.stated["drop"],
            self.stated["keep"].union(self.stated["categorical"], self.covariates),
        )
        if dropped:
            in_order = (name for name in table.columns if name in dropped)
            self.notes.append(f"Dropped as the config asks: {quoted_list(in_order)}.")
        aside = dropped | {*self.targets, self.id, self.date, *self.group_columns}
        names = [name for name in table.columns if name not in aside and name not in table.origins]
        names += [name for name in self.covariates if name not in aside and name in table.origins]
        dates = [name for name in names if name not in asked and holds_dates(table, name)]
        if dates:
            self.notes.append(f"Left out as a date: {quoted_list(dates)}.")
        unsettled = [name for name in names if name not in asked and name not in dates]
        self.id_columns = id_columns = (
            [] if self.built_in else ids.find_ids(table, unsettled, spec, self.problems)
        )
        names = [name for name in names if name not in id_columns and name not in dates]
        if self.id not in (None, *self.group_columns, *dropped):
            id_columns.insert(0, str(self.id))
        if id_columns:
            self.notes.append(f"Left out as an id or row number: {quoted_list(id_columns)}.")
        kept_texts = {name for name in self.stated["keep"] if table.share_of_numbers(name) <= 0.5}
        categorical = self.stated["categorical"] | kept_texts
        found = features.read_features(table, names, categorical, spec, self.notes, self.problems)
        if not self.built_in:  # These keep their documented shape.
            found = features.without_constants(found, self.notes)
        if self.test and not self.problems.errors:
            needed = {*self.always, *self.covariates}
            found = common_features(found, table, self.test, needed, spec, self.notes)
        return found

    def _require_grouped(self, candidates: list[Suspect], X: Array, answers: Target) -> None:
        """Rows of one subject must not fall on both sides of a split."""
        table, y, groups = self.table, answers.y, self.groups
        units = np.arange(len(y)) if groups is None else groups
        if self.spec.duplicates == "drop":
            own = self._first_copies(X, y) == np.arange(len(y))
            table, X, y, units = table.take(own), X[own], y[own], units[own]
        distinct = {name for name in self.id_columns if ids.plainly_distinct(table.columns[name])}
        candidates = [each for each in candidates if not (each.is_id and each.grouping.column in distinct)]
        signs = repeats.repeated_ids(table, candidates, units)
        signs += subjects.alike([table], candidates, X, replace(answers, y=y), units)
        if signs and self.spec.duplicates is None and not self.test:
            self._rows_to_keep(X, y, groups)  # Copies of whole rows may be why an id repeats.
        repeats.stop_at_repeats(table, signs, units, self.groupings, self.spec)

    def _with_test_rows(self, test: RawTable, found: Features, answers: Target) -> tuple[Array, Array]:
        """X and y of both files, once the test file is known to be on the training file's scale."""
        name, same = test.find(self.target, "target"), self.spec.same_scale
        X = features.read_like(test, found.names, found.levels, self.table.width, self.notes)
        y = target.read_like(test.home(name), name, answers)
        # Covariates are checked apart: among many columns, a single one on another scale would pass.
        for unwanted in (set(self.covariates), set(found.names).difference(self.covariates)):
            part, new = found.without(unwanted), replace(found, X=X).without(unwanted)
            if part.names:
                check_scale(test, part.names, new.X, Ranges.of(part.X, part.categorical), same, self.notes)
        if self.numeric:
            check_scale(test.home(name), [name], y[:, None], Ranges.of(answers.y[:, None]), same, self.notes)
        return np.vstack([found.X, X]), np.concatenate([answers.y, y])

    def _external_rows(self, test: RawTable, candidates: list[Suspect], X: Array, answers: Target) -> Array:
        in_test = np.arange(len(X)) >= len(self.table)
        signs = subjects.alike([self.table, test], candidates, X, answers, in_test)
        groupings = [*self.groupings, *repeats.shared_ids(self.table, test, candidates)]
        # Only the likeliest: a patient's age is alike across the files too, but others share it.
        groupings += [sign.grouping for sign in sorted(signs, key=lambda sign: -sign.weight)[:1]]
        return repeats.external_rows(self.table, test, groupings, self.spec, self.notes)

    def _refuse_giveaway(self, names: list[str], way: str) -> None:
        finding = f"{self.table.source}: {quoted_list(names)} gives the target {quoted(self.target)} away"
        finding += f", {way}."
        drop = [*self.spec.drop, *names]
        fix = f"{setting('drop', drop)}, or {added(self.spec, 'keep', *names)} if it is known beforehand."
        if self.groups is None and ids.named_like_subject(names[0]):
            group = setting("group", names[0])
            raise Undecided(finding, f"Add {group} if it names subjects, or {fix}", {"group": names[0]})
        raise Undecided(finding, f"Add {fix}", {"drop": drop})

    def _first_copies(self, X: Array, y: Array) -> Array:
        """Equal rows with different ids are different subjects, unless they are too detailed for that."""
        firsts = first_copies(X, y)
        tables = [self.table, self.test] if self.test and len(y) > len(self.table) else [self.table]
        stated = (self.id, *self.group_columns)
        for name in (*self.id_columns, *self.group_columns) if (firsts != np.arange(len(y))).any() else ():
            is_row_number = name not in stated and ids.is_row_number(self.table, name)
            if not is_row_number and all(table.lookup(name) for table in tables) and could_coincide(X):
                return first_copies(X, y, np.concatenate([Grouping(name).keys(table) for table in tables]))
        return firsts

    def _rows_to_keep(self, X: Array, y: Array, groups: Array | None) -> Array:
        firsts = self._first_copies(X, y)
        copies = firsts != np.arange(len(y))
        n_own = len(self.table)
        drop = self.spec.duplicates == "drop"
        for table, rows in ((self.table, slice(n_own)), (self.test, slice(n_own, None))):
            if table is None or not copies[rows].any():
                continue
            leaking = copies if groups is None else groups != groups[firsts]
            finding = f"{count(copies[rows].sum(), 'copy')} of earlier rows in {table.source}"
            if table is self.test:
                finding += f" or of rows in {self.table.source}"
            if self.spec.duplicates is None and leaking[rows].mean() > MOST_COPIES:
                raise Undecided(
                    f"Found {finding} ({copies[rows].mean():.0%}; {table.where(copies[rows])}), so a row "
                    "could be both trained and tested on.",
                    "Add `duplicates: drop`, or `duplicates: keep` if they are different subjects.",
                    {"duplicates": "keep" if copies_look_natural(X[:n_own], y[:n_own]) else "drop"},
                )
            if drop and table is self.test and copies[rows].all():
                raise InputError(f"Every row of {table.source} copies one of {self.table.source}.")
            self.notes.append(f"{'Dropped' if drop else 'Kept'} {finding}: {table.where(copies[rows])}.")
        return ~copies if drop else np.ones_like(copies)
