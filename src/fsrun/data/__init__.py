"""Data sets: the built-in ones and readers for users' files."""

from pathlib import Path
from typing import Any

from fsrun.data.builtin.catalogue import BUILT_IN, DownloadListener
from fsrun.data.dataset import Dataset
from fsrun.data.spec import DataSpec
from fsrun.data.summary import summarise

__all__ = ["BUILT_IN", "DataSpec", "Dataset", "load", "load_each_target", "summarise"]


def load(
    spec: DataSpec, folder: Path, progress: DownloadListener | None = None, frame: Any = None
) -> Dataset:
    """Read and check a data set. Paths are relative to `folder`; a data `frame` stands in for `spec.path`."""
    from fsrun.data import loading  # Workers and `fsrun list` need no pandas.

    return loading.load(spec, folder, progress, frame)


def load_each_target(
    spec: DataSpec, folder: Path, progress: DownloadListener | None = None, frame: Any = None
) -> list[Dataset]:
    """As `load`, for each of `spec.for_each_target()`. The files are read once."""
    from fsrun.data import loading

    return loading.load_each_target(spec, folder, progress, frame)
