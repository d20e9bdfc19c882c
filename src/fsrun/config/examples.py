"""The example configs, which are installed with the package."""

import re
from pathlib import Path

from fsrun.errors import InputError, unknown

_PACKAGE = Path(__file__).parent.parent
# A wheel carries a copy of configs/; an editable install reads the checkout's own.
FOLDER = _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parent.parent / "configs"


def example_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def write_example(name: str, out: Path) -> list[Path]:
    """Copy a config to `out`, with its published numbers beside it. No file is overwritten."""
    if name not in example_names():
        raise InputError(unknown("example", name, example_names()))
    config = FOLDER / f"{name}.yaml"
    published = re.findall(r"published: *(published/[\w.-]+)", config.read_text(encoding="utf-8"))
    contents = {out: config.read_bytes()} | {
        out.parent / file: (FOLDER / file).read_bytes() for file in published
    }
    try:
        for path, content in contents.items():
            if path.exists() and path.read_bytes() != content:
                raise InputError(f"{path} already exists; move it, or choose another place with --out")
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise InputError(f"cannot write {error.filename}: {error.strerror}") from error
    return list(contents)
