"""A study's plug-ins are read once. That text is what its keys hash, and what every process runs."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from traceback import walk_tb
from types import CodeType
from typing import Any

from fsrun.errors import InputError
from fsrun.imports import Scanner, Source, content_hash, is_import_path


@dataclass(frozen=True)
class UserCode:
    folder: str = ""
    sources: dict[str, Source] = field(default_factory=dict)
    hashes: dict[str, str] = field(default_factory=dict)  # Of those modules and of installed packages.
    needs: dict[str, set[str]] = field(default_factory=dict)  # The modules behind each import path.

    @classmethod
    def read(cls, settings: Any, folder: Path) -> "UserCode":
        """The code behind every import path among the settings."""
        invalidate_caches()
        _FINDER.add_to_path(str(folder))
        scanner = Scanner(folder, (finder for finder in sys.meta_path if finder is not _FINDER))
        needs = {text: scanner.reach(text) for text in set(texts_in(settings)) if is_import_path(text)}
        for name, found in scanner.installed.items():
            if name in sys.modules and _FINDER.installed.get(name, found) != found:
                raise InputError(f"the package {name!r} changed after Python loaded it; restart Python")
            _FINDER.installed[name] = found
        hashes = {name: content_hash(source.content) for name, source in scanner.sources.items()}
        return cls(str(folder), scanner.sources, hashes | scanner.installed, needs)

    def hashes_for(self, settings: Any) -> dict[str, str]:
        return {name: self.hashes[name] for text in texts_in(settings) for name in self.needs.get(text, ())}

    def install(self) -> None:
        """Make imports run this text, whatever was imported before and however the files change."""
        _FINDER.serve(self)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """The same for a while. Afterwards, imports read the files again."""
        self.install()
        before = set(sys.path)
        try:
            yield
        finally:
            _FINDER.added |= set(sys.path) - before
            _FINDER.frozen = False


def texts_in(value: Any) -> Iterator[str]:
    """Every string among some settings: an ensemble names other models in its parameters."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, item in value.items():
            tuned = key == "tune" and isinstance(item, dict)  # `classifier.C` names no module.
            yield from texts_in([*item.values()] if tuned else [key, item])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item)


def plugin_line(error: BaseException) -> str:
    """Where a plug-in raised, as " (model.py, line 7)", or nothing."""
    frames = [
        (str(frame.f_globals.get("__name__")), frame, line) for frame, line in walk_tb(error.__traceback__)
    ]
    # The user's innermost line, or else the line at which an installed plug-in was entered.
    for order, modules in ((reversed(frames), _FINDER.code.sources), (frames, _FINDER.code.hashes)):
        for module, frame, line in order:
            if module.partition(".")[0] in modules:
                file = Path(frame.f_code.co_filename)
                depth = module.count(".") + 1 + (file.stem == "__init__")
                return f" ({'/'.join(file.parts[-depth:])}, line {line})"  # Reports hold no full path.
    return ""


class _Loader(SourceFileLoader):
    """Uses no .pyc file, which misses an edit of the same length within the same second."""

    def __init__(self, name: str, path: str, content: bytes) -> None:
        super().__init__(name, path)
        self.content = content

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.content, self.path, "exec", dont_inherit=True)


class _Finder:
    """Python has one set of modules, so one study's code is served at a time."""

    def __init__(self) -> None:
        self.code, self.frozen = UserCode(), False
        self.installed: dict[str, str] = {}
        self.added: set[str] = set()  # What this study has put on sys.path.

    def add_to_path(self, folder: str) -> None:
        """Let a config name a module beside it, and none beside the config before it."""
        if folder != self.code.folder:
            self._forget(self.code.sources)
            self.code = UserCode(folder)
            sys.path[:] = [entry for entry in sys.path if entry not in self.added]
            self.added = set()
        if folder not in sys.path:
            sys.path.append(folder)
            self.added.add(folder)

    def serve(self, code: UserCode) -> None:
        self.add_to_path(code.folder)
        if code.sources != self.code.sources or not self._is_current():
            self._forget({**self.code.sources, **code.sources})
        self.code, self.frozen = code, True
        if code.sources and sys.meta_path[0] is not self:
            sys.meta_path[:] = [self, *(finder for finder in sys.meta_path if finder is not self)]

    def _is_current(self) -> bool:
        """Whether each loaded module was made from the text that is being served."""
        return all(
            getattr(getattr(sys.modules[name], "__loader__", None), "content", None) == source.content
            for name, source in self.code.sources.items()
            if name in sys.modules and _is_python(source)
        )

    def _forget(self, sources: dict[str, Source]) -> None:
        """Drop these modules, those inside them, and their files' modules under any other name."""
        paths = {source.path for source in sources.values()} - {None}
        for name, module in list(sys.modules.items()) if sources else ():
            file = getattr(getattr(module, "__spec__", None), "origin", None)
            if name != "__main__" and (name.partition(".")[0] in sources or file in paths):
                del sys.modules[name]

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: Any = None
    ) -> ModuleSpec | None:
        source = self.code.sources.get(name) or self._under_another_name(name, path)
        if source is None or not (self.frozen or Path(source.path or "").is_file()):
            return None
        if source.path is None:
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = list(source.folders)
            return spec
        if not _is_python(source):
            return spec_from_file_location(name, source.path)
        content = source.content if self.frozen else Path(source.path).read_bytes()
        return spec_from_file_location(name, source.path, loader=_Loader(name, source.path, content))

    def _under_another_name(self, name: str, path: Sequence[str] | None) -> Source | None:
        """`lib.helper` is imported as `helper` once a plug-in has put `lib` on sys.path."""
        alike = [source for known, source in self.code.sources.items() if known.endswith(f".{name}")]
        spec = PathFinder.find_spec(name, path) if alike else None
        return next((source for source in alike if spec and source.path and source.path == spec.origin), None)


def _is_python(source: Source) -> bool:
    return (source.path or "").endswith(".py")


_FINDER = _Finder()
