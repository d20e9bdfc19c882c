"""Write pip constraints that turn each lower bound in pyproject.toml into an exact version.

With exact versions, a bound that cannot be installed fails, where a resolver would quietly take a later one.
"""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
requirements = project["dependencies"]
for extra, listed in project["optional-dependencies"].items():
    if extra not in ("bench", "test"):  # Tools for working on fsrun, which its users do not need.
        requirements += listed

pins = []
for requirement in requirements:
    bound = re.match(r"([\w.-]+)(?:\[.*\])?>=([\d.]+)", requirement)
    if bound is None:
        sys.exit(f"pyproject.toml gives no lower bound for {requirement}")
    pins.append(f"{bound[1]}=={bound[2]}\n")
Path(sys.argv[1]).write_text("".join(pins), "utf-8")
