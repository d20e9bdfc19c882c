# Every target sets up the virtual environment that it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PAPERS := wdbc thyroid drug-response drug-response-survey

.PHONY: setup test reproduce bench wdbc-repeated $(PAPERS)
.NOTPARALLEL:

setup: $(VENV)/.base

$(VENV)/.base: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) .
	touch $@

$(VENV)/.extra-%: $(VENV)/.base
	$(INSTALL) '.[$*]'
	touch $@

$(PAPERS) wdbc-repeated: $(VENV)/.base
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
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4
	rm -rf build/smoke
	$(BIN)/fsrun run configs/smoke.yaml --out build/smoke

bench: $(VENV)/.extra-bench
	$(BIN)/python benchmarks/speed.py $(ARGS)
