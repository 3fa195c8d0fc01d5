PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
# A strict editable install links each file, so it is renewed when one is added or removed.
FILES := $(shell find analytics cli codegen collectors dashboard data protos -type f \
	-not -path '*/__pycache__/*' -not -path 'protos/gen/*' -not -path '*/.*' | sort | cksum | cut -d' ' -f1)
INSTALLED := $(VENV)/installed-$(FILES)

.PHONY: demo test quick lint gate bench golden install clean

demo: $(INSTALLED)
	$(BIN)/protocov demo $(ARGS)

test: $(INSTALLED)
	$(BIN)/pytest -n 2 $(ARGS)

quick: $(INSTALLED)
	$(BIN)/pytest -n 2 -m 'not slow' $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The example's own gate. With ARGS="--update-baseline ../../data/baseline.txt", it renews the baseline.
gate: $(INSTALLED)
	rm -rf build/gate
	$(BIN)/protocov demo --no-serve build/gate
	cd build/gate && $(BIN)/protocov check $(ARGS)

bench: $(INSTALLED)
	$(BIN)/python tests/benchmarks/run.py $(ARGS)

golden: $(INSTALLED)
	$(BIN)/protocov generate tests/codegen/golden/order.proto --out tests/codegen/golden/gen

install: $(INSTALLED)

$(INSTALLED): pyproject.toml setup.py
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check -e '.[dev]' --config-settings editable_mode=strict
	rm -f $(VENV)/installed-*
	touch $@

clean:
	rm -rf $(VENV) build protocov.egg-info protocov-demo
