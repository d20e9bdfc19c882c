"""YAML to plain values, remembering the line of each.

PyYAML's own constructors read `90:10` as 5410, `1e-3` as text and `no` as false, and let a repeated key
win silently, so values are built from its node tree here.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from fsrun.errors import InputError
from fsrun.schemas import Place

MOST_BYTES = 250_000
MOST_DEPTH = 30
MOST_VALUES = 100_000  # With every alias written out.

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_WHOLE = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
_DECIMAL = re.compile(r"[-+]?([0-9]*\.[0-9]+([eE][-+]?[0-9]+)?|[0-9]+(\.|\.?[eE][-+]?[0-9]+))")


@dataclass
class Document:
    source: str
    content: Any = None
    lines: dict[Place, int] = field(default_factory=dict)

    def error(self, place: Place, message: str) -> InputError:
        """An error at the nearest place that the file really has."""
        found: Place = ()
        for step in place:  # A single value may stand for a list, so some steps are not in the file.
            if (*found, step) in self.lines:
                found = (*found, step)
        where = f"{self.source}, line {self.lines[found]}" if found else self.source
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in found or place)
        return InputError(f"{where}: {path.lstrip('.')}: {message}" if path else f"{where}: {message}")


class _YamlLoader(yaml.BaseLoader):
    def fetch_flow_collection_start(self, token: Any) -> None:
        # The scanner slows with the square of the depth, so this cannot wait for the tree.
        if self.flow_level >= MOST_DEPTH:
            raise RecursionError
        super().fetch_flow_collection_start(token)


def read_document(path: Path) -> Document:
    document = Document(str(path))
    try:
        with path.open("rb") as file:
            text = file.read(MOST_BYTES + 1)
        if len(text) > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES:,} bytes, the limit for a config. Is it the data?")
        node = yaml.compose(text, Loader=_YamlLoader)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except RecursionError:
        raise InputError(f"{path} is nested more than {MOST_DEPTH} deep, the limit") from None
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_message(path, text, error)) from error
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path}, byte {error.position}: {error.reason}. Save it as UTF-8 text") from error
    document.content = None if node is None else _Builder(document).build(node, ())
    return document


def _syntax_message(path: Path, text: bytes, error: yaml.MarkedYAMLError) -> str:
    mark, start = error.problem_mark, error.context_mark
    message = f"{path}, line {mark.line + 1 if mark else 1}: not valid YAML: {error.problem}"
    if "'\\t'" in str(error.problem):
        return f"{message}. Use spaces, not tabs"
    if error.context == "while scanning an alias":
        return f"{message}. Put quotes around a value that starts with *"
    before, space, _ = text.partition("\N{NO-BREAK SPACE}".encode())
    if space:
        line = before.count(b"\n") + 1
        return f"{message}. Line {line} has a no-break space, as text from a web page may; retype it"
    return f"{message} ({error.context} from line {start.line + 1})" if start else message


class _Builder:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._count = 0

    def build(self, node: yaml.Node, place: Place) -> Any:
        self._count += 1
        if self._count > MOST_VALUES:
            self._refuse(node, f"more than {MOST_VALUES:,} values with aliases written out, the limit")
        if len(place) > MOST_DEPTH:
            self._refuse(node, f"nested more than {MOST_DEPTH} deep, the limit")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _plain(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self._child(item, item, (*place, index)) for index, item in enumerate(node.value)]
        merged: dict[str, Any] = {}
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                self._refuse(key, "a key must be plain text")
            if key.value in mapping:
                self._refuse(
                    key, f"{key.value!r} is also set on line {self._document.lines[*place, key.value]}"
                )
            built = self._child(key, value, (*place, key.value))
            if key.value == "<<" and isinstance(built, dict):
                merged |= built
            else:
                mapping[key.value] = built
        return merged | mapping

    def _child(self, marker: yaml.Node, node: yaml.Node, place: Place) -> Any:
        self._document.lines[place] = marker.start_mark.line + 1
        return self.build(node, place)

    def _refuse(self, node: yaml.Node, message: str) -> None:
        raise InputError(f"{self._document.source}, line {node.start_mark.line + 1}: {message}")


def _plain(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _WHOLE.fullmatch(text):
        return int(text)
    return float(text) if _DECIMAL.fullmatch(text) else text
