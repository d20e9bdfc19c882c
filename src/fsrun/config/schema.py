"""A config as it is written, and pydantic's complaints about one in plain words."""

from collections.abc import Collection
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)
from sklearn.base import BaseEstimator

from fsrun.config.outputs import FigureSpec, TableSpec
from fsrun.data.spec import DataSpec
from fsrun.errors import unknown
from fsrun.imports import is_import_path
from fsrun.models.registry import MODELS
from fsrun.schemas import Frozen
from fsrun.search.base import Search
from fsrun.search.libraries import library_at
from fsrun.selection.registry import SELECTORS
from fsrun.selection.settings import (
    ClassifierSettings,
    PreprocessSettings,
    SearchSettings,
    SelectorSettings,
    Threshold,
)
from fsrun.splits import parse_split


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [value]


def _short_for(key: str) -> BeforeValidator:
    def spelt_out(value: Any) -> Any:
        if isinstance(value, type | Search | BaseEstimator):
            raise ValueError(
                "a config takes an import path as text, such as 'my_module.MyClass', and not the object "
                "itself. Its settings go in `params`"
            )
        return {key: value} if isinstance(value, str) else value

    return BeforeValidator(spelt_out)


def _name_or_pattern(value: Any) -> Any:
    """No built-in name has a star. Collections of benchmark files have the class in the last column."""
    if not isinstance(value, str):
        return value
    return {"path": value, "target": "last"} if "*" in value else {"name": value}


def _as_python(value: Any) -> Any:
    """Parameters get copied from Python code, where null is spelt None."""
    if isinstance(value, dict):
        return {key: _as_python(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_python(item) for item in value]
    return None if isinstance(value, str) and value == "None" else value


def _name_or_path(kind: str, name: str, known: Collection[str]) -> str:
    if is_import_path(name):
        return name
    if name.lower() not in known:
        raise ValueError(unknown(kind, name, known))
    return name.lower()


OneOrMore = BeforeValidator(_listed)
Params = Annotated[dict[str, JsonValue], BeforeValidator(_as_python)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Values = Annotated[list[JsonValue], Field(min_length=1), OneOrMore]


class SelectorEntry(Frozen):
    type: str
    name: Name | None = None
    params: Params = {}
    after: "SelectorOrName | None" = None

    @field_validator("type")
    @classmethod
    def _known(cls, name: str) -> str:
        return _name_or_path("selector", name, SELECTORS)

    @model_validator(mode="before")
    @classmethod
    def _named_by_class(cls, entry: Any) -> Any:
        """The whole path of a library's optimiser is too long for a table."""
        if isinstance(entry, dict) and not entry.get("name") and library_at(str(entry.get("type"))):
            return entry | {"name": entry["type"].rpartition(".")[2]}
        return entry

    @property
    def settings(self) -> SelectorSettings:
        return SelectorSettings(
            type=self.type, params=self.params, after=self.after.settings if self.after else None
        )


class ClassifierEntry(Frozen):
    type: str
    name: Name | None = None
    params: Params = {}
    search_params: Params = {}
    test_panels: bool = True

    @field_validator("type")
    @classmethod
    def _known(cls, name: str) -> str:
        return _name_or_path("classifier", name, MODELS)

    @property
    def settings(self) -> ClassifierSettings:
        return ClassifierSettings(**self.model_dump(exclude={"name"}))


SelectorOrName = Annotated[SelectorEntry, _short_for("type")]
ClassifierOrName = Annotated[ClassifierEntry, _short_for("type")]
SelectorEntry.model_rebuild()


class MethodEntry(Frozen):
    name: Name
    selector: SelectorOrName = SelectorEntry(type="all")
    classifier: ClassifierOrName
    preprocess: PreprocessSettings = PreprocessSettings()
    search: SearchSettings = SearchSettings()
    threshold: Threshold = None
    tune: Annotated[dict[str, Values], BeforeValidator(_as_python)] = {}


class ConfigFile(Frozen):
    title: Name | None = None
    dataset: Annotated[
        list[Annotated[DataSpec, BeforeValidator(_name_or_pattern)]], Field(min_length=1), OneOrMore
    ]
    positive: Any = None
    preprocess: PreprocessSettings = PreprocessSettings()
    selectors: Annotated[list[SelectorOrName], OneOrMore] = []
    classifiers: Annotated[list[ClassifierOrName], OneOrMore] = []
    methods: Annotated[list[MethodEntry], OneOrMore] = []
    compare: Name | None = None
    splits: Annotated[
        list[Annotated[str, AfterValidator(lambda text: parse_split(text).name)]], OneOrMore
    ] = []
    repeats: int = Field(1, ge=1)
    runs: Annotated[int, Field(ge=1)] | None = None
    seed: int = Field(42, ge=0, le=2**31)
    search: SearchSettings = SearchSettings()
    threshold: Threshold = None
    permutations: int = Field(0, ge=0)
    time_limit: Annotated[float, Field(gt=0, le=1e6)] | None = None
    tables: Annotated[list[TableSpec], OneOrMore] = []
    figures: Annotated[list[FigureSpec], OneOrMore] = []
