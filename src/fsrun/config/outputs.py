"""The tables and figures that a config asks for."""

from typing import Any

from fsrun.config.base import Frozen


class TableSpec(Frozen):
    name: str
    rows: list[str]
    columns: list[str]
    metrics: list[str]
    percent: list[str] = []
    digits: int = 3
    where: dict[str, Any] = {}
    published: str | None = None


class FigureSpec(Frozen):
    name: str
