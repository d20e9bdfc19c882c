import doctest
import inspect
import re

import pytest

import fsrun


def described(docstring):
    """The names in the Parameters section that have a description under them."""
    section = re.search(r"^Parameters\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", docstring, re.DOTALL | re.MULTILINE)
    entries = re.findall(r"^\**(\w[\w, ]*?)(?: : .*)?\n    \S", section[1] if section else "", re.MULTILINE)
    return {name for entry in entries for name in entry.split(", ")}


@pytest.mark.parametrize("name", fsrun.__all__)
def test_a_public_name_describes_its_parameters_and_has_an_example_that_runs(name, tmp_path, monkeypatch):
    public = getattr(fsrun, name)
    docstring = inspect.cleandoc(public.__doc__)
    call = public.__init__ if inspect.isclass(public) else public
    parameters = set(inspect.signature(call).parameters) - {"self"} if inspect.isfunction(call) else set()
    assert described(docstring) == parameters
    assert inspect.isclass(public) or "\nReturns\n" in docstring

    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(docstring, {}, name, None, None)
    results = doctest.DocTestRunner(verbose=False).run(example)
    assert results.attempted > 0
    assert results.failed == 0
