"""What a config can say about a data set."""

import codecs
import re
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_serializer, field_validator, model_validator

from fsrun.data.builtin.catalogue import BUILT_IN
from fsrun.errors import unknown
from fsrun.metrics import Task
from fsrun.schemas import Frozen

SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
MEANING_KEYS = {"missing_values", "not_missing", "match_case", "recode"}  # What a file's cells stand for.


def _as_text(value: Any) -> Any:
    if isinstance(value, PurePath):
        return str(value)
    return str(value).lower() if isinstance(value, bool) else value


def _as_list(value: Any) -> Any:
    if value is None:
        return ()
    return [value] if isinstance(value, str | int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]


class CutSpec(Frozen):
    quantile: float | None = Field(None, gt=0, lt=1)
    value: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _median(cls, given: Any) -> Any:
        if isinstance(given, str) and given.strip().lower() == "median":
            return {"quantile": 0.5}
        if isinstance(given, dict | cls):
            return given
        raise ValueError("write `cut: median`, `cut: {quantile: 0.25}` or `cut: {value: 1.5}`")

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if (self.quantile is None) == (self.value is None):
            raise ValueError("a cut takes one of `quantile` and `value`")
        return self


class FileSpec(Frozen):
    """A file and how to read it. What is left unset is worked out from the file."""

    path: Text | None = None
    id: Text | None = None  # The column that names each row.
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    thousands: Literal[".", ",", " ", "'"] | None = None
    encoding: str = "utf-8"
    header: bool | Annotated[int, Field(ge=1)] | None = None  # Whether there is one, or its line.
    sheet: Text | None = None
    skip_lines: Annotated[tuple[int, ...], BeforeValidator(_as_list)] = ()
    ragged: bool = False  # Lines may leave off their last, empty cells.
    samples_in: Literal["rows", "columns"] = "rows"
    missing_values: Texts = ()
    not_missing: Texts = ()  # Labels, such as NA, that would be read as a missing value.
    match_case: bool | None = None  # If unset, case is ignored unless two spellings are both common.
    recode: dict[Text, dict[Text, Text | None]] = {}  # By column: old values and new ones. None is missing.

    @field_validator("separator")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        if given is None:
            return None
        character = SEPARATORS.get(given.lower(), given)
        if len(character) != 1 or not character.isascii() or character in '"\r\n\0':
            raise ValueError("a separator is one character, or `tab` or `space`")
        return character

    @field_validator("encoding")
    @classmethod
    def _text_encoding(cls, given: str) -> str:
        try:
            "".encode(codecs.lookup(given).name)
        except (LookupError, ValueError):
            raise ValueError(unknown("encoding", given, ["utf-8", "cp1252", "latin-1", "utf-16"])) from None
        return given

    @model_validator(mode="after")
    def _distinct_marks(self) -> Self:
        if self.thousands is not None and self.thousands == self.decimal:
            raise ValueError("`decimal` and `thousands` must differ")
        return self


class DataSpec(FileSpec):
    name: str | None = None  # Of a built-in data set.
    label: Text | None = None  # For display, so that one source can appear twice in a config.
    drug: Text | None = None
    target: Text | None = None
    targets: Texts = ()  # Set by a list under `target`. None of them is a feature.
    response: tuple[FileSpec, ...] = ()  # Further files that hold the target, joined by `id` in this order.
    test: Text | None = None
    test_response: tuple[FileSpec, ...] = ()  # Those of the test file, if it has its own.
    covariates: Texts = ()  # Features that describe the sample, such as age. Most come from `response`.
    common_features: bool = False  # Leave out the features that the test file lacks, however many they are.
    same_scale: Texts = ()  # Columns of the test file whose scale is intended, or "all".
    drop: Texts = ()
    keep: Texts = ()  # Features to use although they look like an id or give the target away.
    always: Texts = ()  # Features that are in every selected subset.
    subgroups: Texts = ()  # Columns, features or not, for whose levels the scores are also given.
    categorical: Texts = ()
    group: Text | Annotated[tuple[Text, ...], Field(min_length=1)] | None = None
    date: Text | None = None  # The column that orders the rows in time. It is never a feature.
    group_pattern: Text | None = None  # A regular expression. Its first bracket is the group.
    shared_subjects: Literal["drop", "keep"] | None = None  # Rows of `test` whose subject is trained on.
    duplicates: Literal["drop", "keep"] | None = None
    drop_classes: Texts = ()
    positive: Text | None = None
    task: Task | None = None
    cut: CutSpec | None = None

    @property
    def display_name(self) -> str:
        if self.label:
            return self.label
        if self.name:
            return f"{self.name} {self.drug}" if self.drug else self.name
        return PurePath(self.path or "").name.partition(".")[0] or "data"

    @property
    def group_columns(self) -> tuple[str, ...]:
        return (self.group,) if self.group and isinstance(self.group, str) else tuple(self.group or ())

    def for_each_target(self) -> list[Self]:
        """One data set for each of several targets, named after it."""
        return [
            self.model_copy(update={"target": name, "label": f"{self.display_name} {name}"})
            for name in self.targets
        ] or [self]

    @field_validator("group_pattern")
    @classmethod
    def _has_brackets(cls, given: str | None) -> str | None:
        try:
            if given is None or re.compile(given).groups:
                return given
        except (re.error, OverflowError) as error:
            raise ValueError(f"this is not a regular expression: {error}") from None
        raise ValueError('put round brackets around the part that is the group, as in "(.+)_"')

    @field_validator("name")
    @classmethod
    def _built_in(cls, given: str | None) -> str | None:
        if given is None:
            return None
        if given.strip().lower() not in BUILT_IN:
            raise ValueError(
                f"{unknown('data set', given, BUILT_IN)}\n"
                "For your own file write `dataset: {path: FILE, target: COLUMN}`; `label` names it."
            )
        return given.strip().lower()

    @field_validator("response", "test_response", mode="before")
    @classmethod
    def _files(cls, given: Any) -> Any:
        files = given if isinstance(given, list | tuple) else [] if given is None else [given]
        return [{"path": file} if isinstance(file, str | PurePath) else file for file in files]

    @field_serializer("response", "test_response", mode="wrap")
    def _as_written(self, files: Any, dump: Any) -> Any:
        """One file needs no list."""
        dumped = dump(files)
        return dumped if len(files) > 1 else next(iter(dumped), None)

    @model_validator(mode="before")
    @classmethod
    def _classes_file(cls, given: Any) -> Any:
        """A CLS file holds only the target, so it may be named as the target."""
        if isinstance(given, dict) and str(given.get("target")).lower().endswith(".cls"):
            return {"response": given["target"]} | given | {"target": "class"}
        return given

    @model_validator(mode="before")
    @classmethod
    def _list_of_targets(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(names := given.get("target"), list | tuple):
            return given | {"target": next(iter(names), None)} | ({"targets": names} if names[1:] else {})
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.targets and self.target not in self.targets:
            raise ValueError("write several targets as `target: [A, B]`")
        if len(set(self.targets)) < len(self.targets):
            raise ValueError("`target` names a column twice")
        if self.name is not None:
            for key in (*FileSpec.model_fields, "target", "response", "test"):
                if (getattr(self, key) or None) != (DataSpec.model_fields[key].default or None):
                    raise ValueError(f"`{key}` is for your own files, not the built-in {self.name!r}")
        elif self.path is None:
            raise ValueError("a data set needs a built-in `name`, or a `path` and a `target`")
        elif self.target is None:
            raise ValueError("add `target: COLUMN` to say which column is to be predicted")
        if any(file.path is None for file in (*self.response, *self.test_response)):
            raise ValueError("`response` needs a `path`")
        if self.test_response and not (self.test and self.response):
            raise ValueError("`test_response` needs `test` and `response`")
        if self.group_pattern is not None and not self.group:
            raise ValueError("`group_pattern` needs `group: COLUMN`, the id that it takes a part of")
        if self.drug is not None and self.name != "gdsc":
            raise ValueError("`drug` goes with `name: gdsc` only")
        if self.cut is not None and self.task == "regression":
            raise ValueError("`cut` makes two classes, so it cannot go with `task: regression`")
        return self
