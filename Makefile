PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: run test test-cluster test-cluster-smoke test-browser lint format bench fuzz cluster-up cluster-down lock clean

run: $(READY)  ## Count the bundled sample, or: make run ARGS="book.txt out"
	$(BIN)/python -m pipelines.wordcount $(ARGS) $(if $(ARGS),,< /dev/null)

test: $(READY)
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal \
		--ignore=tests/cluster --ignore=tests/browser $(ARGS)

test-cluster-smoke: $(READY)  ## A few cases on each engine, HDFS and S3. Needs Java 17
	$(BIN)/python -m pytest tests/cluster -m smoke $(ARGS)

test-cluster: $(READY)  ## All other cluster tests. Needs Java 17 and Kerberos
	$(BIN)/python -m pytest tests/cluster -m 'not smoke' $(ARGS)

test-browser: $(READY)  ## Needs Chromium
	$(BIN)/python -m pytest tests/browser $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: $(READY)  ## All of docs/performance.md, or your own text: make bench TEXT=corpus.txt
	$(BIN)/python -m benchmarks $(if $(TEXT),--text "$(TEXT)") $(ARGS)

fuzz: $(READY)  ## The property tests on fresh random input, for MINUTES
	$(BIN)/python -m tools.fuzz $(or $(MINUTES),10)

cluster-up: $(READY)
	$(BIN)/python -m tools.cluster up

cluster-down: $(READY)
	$(BIN)/python -m tools.cluster down

lock:  ## Needs uv
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header \
		--no-annotate pyproject.toml --output-file requirements.lock

clean:
	rm -rf .venv build dist

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps --no-compile --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	@# pip would use one core and compile the packages' own tests. Like pip, this ignores errors.
	$(BIN)/python -m compileall -qq -j0 -x '/tests/|_test\.py$$' .venv/lib || true
	$(BIN)/python -m compileall -q pipelines runners transforms
	touch $@
