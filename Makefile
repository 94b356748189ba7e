# Each target does its own set-up: system libraries, a virtual environment and the package.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# Open3D does not import without these.
LIBRARIES := libusb-1.0-0 libgl1 libegl1 libx11-6 libgomp1
BLENDER_LIBRARIES := libsm6 libxext6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxt6
PAGE := twin_plugin/viewer/page
BUNDLE := twin_plugin/viewer/bundle/main.js
NPM := PATH="$(abspath $(BIN)):$$PATH" npm
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo test lint install system browser solver blender schema

demo: install
	$(BIN)/cracktwin demo

test: install tests/web_ifc/node_modules tests/validators/node_modules browser solver blender
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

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
	$(BIN)/pip install --constraint constraints.txt --editable '.[cluster,dev,fe,methods]'
	touch $@

# Other people's readers, for the tests: a second one for IFC, and the validators of glTF and 3D Tiles.
tests/%/node_modules: tests/%/package-lock.json | install
	$(NPM) ci --prefix $(@D) --ignore-scripts --no-audit --no-fund
	touch $@

# Debian's packages, where there is apt and they are not there yet.
install_missing = { ! command -v apt-get >/dev/null || dpkg -s $(1) 2>/dev/null | grep -c 'ok installed' | grep -qx $(words $(1)) || \
	{ $(SUDO) apt-get update && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $(1); }; }

browser:
	@command -v chromium >/dev/null || $(call install_missing,chromium)

solver:
	@command -v ccx >/dev/null || $(call install_missing,calculix-ccx)

# Blender as a module, which is built for one version of Python and needs an older numpy.
blender:
	@[ -e .venv-blender/installed ] || ! python3.11 -V >/dev/null 2>&1 || \
	{ $(call install_missing,$(BLENDER_LIBRARIES)) && python3.11 -m venv .venv-blender && \
	.venv-blender/bin/pip install --quiet --no-compile bpy==5.0.1 && touch .venv-blender/installed; }

system:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "CrackTwin needs Python 3.11 or later: make PYTHON=python3.12")'
	@$(call install_missing,$(LIBRARIES))
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || \
	$(call install_missing,$(shell $(PYTHON) -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])'))
