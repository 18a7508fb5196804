# Every target makes the virtual environment first, if need be.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
TESTS ?= tests

.PHONY: demo test test-devices lint test-system soak bench hw clean

demo: $(VENV)/has-base  ## the whole story, on the simulated rig
	@$(BIN)/veingate demo

# Most tests wait on a simulated camera, so more of them run at once than there may be cores.
test: $(VENV)/has-dev
	@$(BIN)/python -m compileall -q device tests
	$(BIN)/pytest --numprocesses 4 --dist worksteal --ignore tests/devices $(TESTS)

test-devices: $(VENV)/has-dev  ## an owner on the device bench; in real time, so in one process
	$(BIN)/pytest -ra tests/devices

lint: $(VENV)/has-dev $(VENV)/has-hw
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test-system: $(VENV)/has-dev  ## a Trixie VM and aarch64 emulation; needs root and Debian
	tests/system/run $(PARTS)

soak: $(VENV)/has-dev  ## the long fault campaign
	PYTHONPATH=tests $(BIN)/python -m faults.soak $(OPTIONS)

bench: $(VENV)/has-base
	$(BIN)/python -m benchmarks $(OPTIONS)

hw: $(VENV)/has-hw  ## STLs, pictures and their checks
	$(BIN)/python -m hw.build $(OUT)

clean:
	rm -rf $(VENV) build dist

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.$(if $(filter base,$*),,[$*])'
	@$(BIN)/python -m compileall -q device
	@touch $@
