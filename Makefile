PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint install clean dist

demo: $(VENV)/installed
	$(BIN)/kpe extract samples/documents.jsonl --master 'local[2]' --top 4 \
		--output out/demo.jsonl --overwrite
	@$(BIN)/python samples/show.py out/demo.jsonl

test: $(VENV)/installed
	$(BIN)/pytest

# mypy and import-linter cannot follow udfs/ into the package, so they check a built copy.
lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --target build/typed .
	cd build/typed && $(abspath $(BIN))/lint-imports --no-cache $(CURDIR)/.importlinter
	cd build/typed && $(abspath $(BIN))/mypy --config-file $(CURDIR)/pyproject.toml \
		--cache-dir $(CURDIR)/.mypy_cache kpe_spark $(CURDIR)/jobs

install: $(VENV)/installed

# An environment with its own interpreter, for a cluster's executors. See docs/deploy.md.
dist:
	scripts/pack_environment.sh dist/kpe-spark-env.tar.gz

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,cjk]'
	touch $@

clean:
	rm -rf build
	find kpe_spark -name '*.nb[ic]' -delete
