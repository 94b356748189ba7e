# Each target does its own set-up: system libraries, a virtual environment and the package.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# Open3D does not import without these.
LIBRARIES := libusb-1.0-0 libgl1 libegl1 libx11-6 libgomp1
PAGE := twin_plugin/viewer/page
BUNDLE := twin_plugin/viewer/bundle/main.js
NPM := PATH="$(abspath $(BIN)):$$PATH" npm
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo test lint install system browser solver schema

demo: install
	$(BIN)/cracktwin demo

test: install tests/web_ifc/node_modules tests/validators/node_modules browser solver
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(NPM) run --prefix $(PAGE) lint

schema: install
	$(BIN)/python -m schemas.publishing > docs/inspection.schema.json

install: $(VENV)/installed $(BUNDLE)

# Installing makes the bundle. This makes it again after a change.
$(BUNDLE): $(shell find $(PAGE)/src -type f) | $(VENV)/installed
	$(NPM) run --prefix $(PAGE) bundle

$(VENV)/installed: pyproject.toml constraints.txt $(PAGE)/package-lock.json | system
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev,fe]'
	touch $@

# Other people's readers, for the tests: a second one for IFC, and the validators of glTF and 3D Tiles.
tests/%/node_modules: tests/%/package-lock.json | install
	$(NPM) ci --prefix $(@D) --ignore-scripts --no-audit --no-fund
	touch $@

# A program, and the Debian package that has it.
provide = command -v $(1) >/dev/null || ! command -v apt-get >/dev/null || \
	{ $(SUDO) apt-get update && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $(2); }

browser:
	@$(call provide,chromium,chromium)

solver:
	@$(call provide,ccx,calculix-ccx)

system:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "CrackTwin needs Python 3.11 or later: make PYTHON=python3.12")'
	@command -v apt-get >/dev/null || exit 0; \
	missing=$$(for name in $(LIBRARIES); do dpkg -s $$name 2>/dev/null | grep -q 'ok installed' || echo $$name; done); \
	$(PYTHON) -c 'import ensurepip' 2>/dev/null || missing="$$missing $$($(PYTHON) -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"; \
	[ -z "$$missing" ] || { $(SUDO) apt-get update && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $$missing; }
