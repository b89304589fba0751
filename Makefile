PYTHON ?= python3
BIN := .venv/bin
KERNELS := $(shell find core dataset transforms vision text audio legacy -name '*.pyx' -o -name '*.px[di]')

.PHONY: demo test check docs

demo: .venv/built  ## time a training pipeline; FOLDER=photos uses your own images
	$(BIN)/sporeform demo $(if $(FOLDER),"$(FOLDER)")

test: .venv/built  ## run the tests on this Python
	$(BIN)/pytest -q

check: .venv/built  ## run every tox environment; their builds share a folder, so those take turns
	$(BIN)/tox run --notest
	$(BIN)/tox run-parallel --parallel auto --parallel-no-spinner --skip-pkg-install

docs: .venv/built  ## build the site, with the API reference and the gallery
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . build/site
	@echo Open build/site/index.html

.venv/installed: pyproject.toml setup.py
	$(PYTHON) -m venv .venv
	@echo "Installing into .venv. Compiling the kernels takes a few minutes."
	$(BIN)/pip install --quiet --editable '.[dev]'
	rm -f .venv/built
	touch $@

# Installing has compiled every kernel. Later edits go through a build that keeps its object files.
.venv/built: .venv/installed $(KERNELS)
	test ! -f $@ || $(BIN)/python setup.py --quiet build_ext --inplace
	touch $@
