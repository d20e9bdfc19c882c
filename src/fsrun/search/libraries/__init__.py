"""The optimisers of other libraries, run as searches. A library is imported only once it is named."""

from fsrun.search.libraries.bridge import Library
from fsrun.search.libraries.mealpy import Mealpy
from fsrun.search.libraries.niapy import Niapy

LIBRARIES: dict[str, Library] = {"niapy": Niapy(), "mealpy": Mealpy()}


def library_at(path: str) -> Library | None:
    """The library that an import path leads into."""
    package, dot, _ = path.partition(".")
    return LIBRARIES.get(package) if dot else None


def library_of(kind: type) -> Library | None:
    """The library whose optimisers' base class this inherits from, as a user's own optimiser may."""
    bases = {f"{base.__module__}.{base.__name__}" for base in kind.__mro__[1:]}
    return next((library for library in LIBRARIES.values() if library.base in bases), None)
