# Every target sets up the virtual environment that it needs.
PYTHON ?= python3
# Without cached bytecode, each process that a test starts would compile its libraries again.
unexport PYTHONDONTWRITEBYTECODE
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet $(PIP_OPTIONS) --constraint constraints.txt --editable
WORKERS ?= auto
PYTEST := pytest -q --numprocesses $(WORKERS) --maxprocesses 4 --dist worksteal $(ARGS)
PAPERS := wdbc wdbc-preprocessing thyroid drug-response drug-response-survey
LONGER := wdbc-repeated drug-response-many algorithms

.PHONY: setup test test-lowest test-newest test-bounds reproduce bench $(PAPERS) $(LONGER)
.NOTPARALLEL:

setup: $(VENV)/.base

$(VENV)/.base: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) .
	touch $@

$(VENV)/.extra-%: $(VENV)/.base
	$(INSTALL) '.[$*]'
	touch $@

$(PAPERS) $(LONGER): $(VENV)/.base
	$(BIN)/fsrun run configs/$@.yaml

drug-response-survey: $(VENV)/.extra-xgboost $(VENV)/.extra-neural

# One paper's failure, such as a download's, must not cost the others.
reproduce:
	@missing=; for paper in $(PAPERS); do $(MAKE) --no-print-directory $$paper || missing="$$missing $$paper"; done; \
	if [ -n "$$missing" ]; then echo "Not rebuilt, for the reasons above:$$missing" >&2; exit 1; fi

test: $(VENV)/.extra-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/$(PYTEST)
	rm -rf build/smoke
	$(BIN)/fsrun run configs/smoke.yaml --out build/smoke

# $(call test-in,NAME,pip's options). A new environment each time, since an old one keeps its versions.
# It has its own kernel cache, since one version of numba overwrites the files of another.
define test-in
	$(PYTHON) -m venv --clear .venv-$(1)
	.venv-$(1)/bin/python -m pip install --quiet --no-compile $(2) --editable '.[test]'
	NUMBA_CACHE_DIR='$(CURDIR)/build/kernels-$(1)' .venv-$(1)/bin/$(PYTEST)
endef

test-lowest:
	mkdir -p build
	$(PYTHON) .ci/lowest_versions.py build/lowest.txt
	$(call test-in,lowest,--constraint build/lowest.txt)

test-newest:
	$(call test-in,newest)

test-bounds: $(VENV)/.extra-test
	$(BIN)/$(PYTEST) --bounds-checks tests/fitness tests/models/test_fcm.py

bench: $(VENV)/.extra-bench
	$(BIN)/python benchmarks/speed.py $(ARGS)
