"""A path such as `data/*.csv`, which names a data set for each file that matches it."""

import glob
import os
from pathlib import Path

from fsrun.data.spec import DataSpec
from fsrun.errors import InputError
from fsrun.wording import quoted

WILDCARDS = frozenset("*?[")


def _from_home(path: str) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 (Path.expanduser raises for a name like ~$book.xlsx.)


def is_pattern(path: str, folder: Path) -> bool:
    """A file that really has such a name is no pattern."""
    return not WILDCARDS.isdisjoint(path) and not os.path.lexists(folder / _from_home(path))


def matching_files(pattern: str, folder: Path) -> list[str]:
    """In alphabetical order, without hidden files and the `~$` files that Excel keeps beside a workbook."""
    # Path.glob takes no absolute pattern, and would match hidden files.
    found = map(Path, glob.glob(_from_home(pattern), root_dir=folder, recursive=True))  # noqa: PTH207
    files = {path.as_posix() for path in found if (folder / path).is_file() and path.name[:2] != "~$"}
    if not files:
        where = "" if Path(_from_home(pattern)).is_absolute() else f" in {folder.resolve()}"
        raise InputError(f"no file matches {quoted(pattern)}{where}")
    return sorted(files, key=lambda file: (file.casefold(), file))


def for_each_file(spec: DataSpec, folder: Path) -> list[DataSpec]:
    """The spec itself, or a copy for each file that its path matches. A `label` goes before each name."""
    if spec.path is None or not is_pattern(spec.path, folder):
        return [spec]
    files = matching_files(spec.path, folder)
    if spec.test is not None and len(files) > 1:
        raise InputError(f"`test` goes with one file, and {quoted(spec.path)} matches {len(files)}")
    specs: dict[str, DataSpec] = {}
    for file in files:
        each = spec.model_copy(update={"path": file, "label": None})
        if spec.label:
            each = each.model_copy(update={"label": f"{spec.label} {each.display_name}"})
        if (first := specs.setdefault(each.display_name, each)) is not each:
            raise InputError(
                f"{first.path} and {file} would both be called {quoted(each.display_name)}. Rename one, "
                "use a narrower pattern, or list the files and give each a `label`"
            )
    return list(specs.values())
