"""Find the user's modules that a plug-in depends on, by reading its source and running none of it."""

import ast
import hashlib
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from importlib.util import resolve_name
from pathlib import Path

# Their versions are part of every key already.
_KNOWN = {"fsrun", "numpy", "scipy", "sklearn", "numba", "imblearn", "__main__", *sys.stdlib_module_names}
# With these, a module can import what its source does not name.
_COMPUTED_IMPORTS = (b"import_module", b"__import__", b"spec_from_file_location", b"runpy", b"sys.path")


@dataclass(frozen=True)
class Source:
    """One of the user's modules. A folder without `__init__.py` has no path."""

    path: str | None
    content: bytes
    folders: tuple[str, ...]  # Where a package's modules are.


def content_hash(content: bytes) -> str:
    # Git may change line ends at checkout, which is no edit.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def files_hash(paths: Iterable[Path]) -> str:
    return content_hash("".join(sorted(content_hash(path.read_bytes()) for path in paths)).encode())


def is_import_path(text: str) -> bool:
    return "." in text and all(part.isidentifier() for part in text.split("."))


class Scanner:
    """Collects `sources`, the user's own modules, and `installed`, a hash of each installed package."""

    def __init__(self, folder: Path, finders: Iterable[object]) -> None:
        self.sources: dict[str, Source] = {}
        self.installed: dict[str, str] = {}
        self._folder, self._finders = str(folder), list(finders)
        self._imports: dict[str, set[str] | None] = {}  # None where there is no such module.

    def reach(self, path: str) -> set[str]:
        """The modules that importing `path` can run, at any depth and inside functions too."""
        found: set[str] = set()
        waiting = [path]
        while waiting:
            parts = waiting.pop().split(".")
            for name in (".".join(parts[:end]) for end in range(1, len(parts) + 1)):
                if name not in self._imports:
                    self._imports[name] = self._read(name)
                if (imports := self._imports[name]) is None:
                    break
                if name not in found:
                    found.add(name)
                    waiting += imports
        return found

    def _read(self, name: str) -> set[str] | None:
        parent = name.rpartition(".")[0]
        if name in _KNOWN or parent in self.installed:
            return None
        spec = _find_in(self.sources[parent].folders, name) if parent else self._find_top(name)
        if spec is None:
            return None
        folders = tuple(spec.submodule_search_locations or ())
        path = spec.origin if spec.has_location else None
        if not parent and _is_installed(spec):
            files = [file for folder in folders for file in Path(folder).rglob("*.py")]
            self.installed[name] = files_hash(filter(Path.is_file, files or [Path(path or "")]))
            return set()
        try:
            content = Path(path).read_bytes() if path else b""
        except OSError:  # Importing it reports the cause.
            return None
        self.sources[name] = Source(path, content, folders)
        package = name if folders else parent
        imports = set(_named_imports(content, package))
        if path and any(word in content for word in _COMPUTED_IMPORTS):
            imports.update(_neighbours(Path(path).parent, package))
        return imports

    def _find_top(self, name: str) -> ModuleSpec | None:
        """An installed module wins, then one beside the config, then any other that Python can import."""
        specs = (each.find_spec(name, None) for each in self._finders if hasattr(each, "find_spec"))
        usual = next(filter(None, specs), None)
        if usual and _is_installed(usual):
            return usual
        beside = _find_in([self._folder], name)
        loaded = getattr(sys.modules.get(name), "__spec__", None)
        return _best([beside, usual]) or loaded


def _find_in(folders: Iterable[str], name: str) -> ModuleSpec | None:
    return _best(finder.find_spec(name) for finder in map(pkgutil.get_importer, folders) if finder)


def _best(specs: Iterable[ModuleSpec | None]) -> ModuleSpec | None:
    """The first, except that a bare folder gives way to a real module, as in Python."""
    return min(filter(None, specs), key=lambda spec: not spec.has_location, default=None)


def _is_installed(spec: ModuleSpec) -> bool:
    homes = [Path(place).parent for place in spec.submodule_search_locations or [spec.origin or ""]]
    return any(
        home.name in ("site-packages", "dist-packages") or any(home.glob("*.dist-info")) for home in homes
    )


def _named_imports(content: bytes, package: str) -> Iterator[str]:
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError):  # Importing it reports the line.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            if is_import_path(node.value):  # Such as an ensemble's member.
                yield node.value
        elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__" and package:
            names = (each.value for each in ast.walk(node.value) if isinstance(each, ast.Constant))
            yield from (f"{package}.{name!s}" for name in names)


def _neighbours(folder: Path, package: str) -> Iterator[str]:
    """Every module in a package, or beside a lone module and one folder below it."""
    for path in folder.rglob("*.py") if package else [*folder.glob("*.py"), *folder.glob("*/*.py")]:
        parts = [part for part in path.relative_to(folder).with_suffix("").parts if part != "__init__"]
        if all(part.isidentifier() for part in parts):
            yield ".".join(filter(None, [package, *parts]))
