PYTHON ?= python3
BIN := .venv/bin
KERNELS := $(shell find core dataset transforms vision text audio legacy -name '*.pyx' -o -name '*.px[di]')

.PHONY: demo test check docs

demo: .venv/installed  ## time a training pipeline; FOLDER=photos uses your own images
	$(BIN)/sporeform demo $(if $(FOLDER),"$(FOLDER)")

test: .venv/installed  ## run the tests on this Python
	$(BIN)/pytest -q

check: .venv/installed  ## run every tox environment; their builds share a folder, so those take turns
	$(BIN)/tox run --notest
	$(BIN)/tox run-parallel --parallel auto --parallel-no-spinner --skip-pkg-install

docs: .venv/installed  ## build the site, with the API reference and the gallery
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . build/site
	@echo Open build/site/index.html

.venv/installed: pyproject.toml setup.py $(KERNELS)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
