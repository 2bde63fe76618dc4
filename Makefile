PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal
ASSET_SOURCES := $(shell find sandbox_js admin_ui -type f -not -path 'admin_ui/templates/*')

.PHONY: run test test-slow test-all test-postgres install check bench soak lock mcp-programs

run: install
	$(BIN)/toolhost serve

test: install
	$(PYTEST) -m "not slow"

test-slow: install
	$(PYTEST) -m slow

test-all: install
	$(PYTEST)

test-postgres: install
	$(PYTEST) --postgres

install: .venv/installed .venv/built

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent check

bench: install benchmarks/peers/node_modules benchmarks/peers/fastmcp/.venv
	$(BIN)/python -m benchmarks $(ONLY)

soak: install
	SOAK=full FUZZ_EXAMPLES=25 $(BIN)/pytest tests/faults tests/web/rest/test_description.py -s --timeout 1800

# Third parties' MCP programs, which some slow tests run against.
mcp-programs: install
	cd tests/programs/mcp && npm ci --silent && $(PYTHON) -m venv .venv \
		&& ../../../$(BIN)/uv pip sync --quiet --python .venv requirements.txt

# Pins every dependency, for each platform and Python version, at the newest that pyproject.toml allows.
lock: install
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-annotate --no-header --quiet --output-file constraints.txt

# Installing also runs the build hook, which fetches the npm packages and builds the assets.
.venv/installed: pyproject.toml constraints.txt package-lock.json hatch_build.py
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "toolhost needs Python 3.11 or later.")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/built

.venv/built: $(ASSET_SOURCES) | .venv/installed
	npm run --silent build
	touch $@

benchmarks/peers/node_modules: benchmarks/peers/package-lock.json
	cd benchmarks/peers && npm_config_nodedir="$$(node -p 'path.resolve(process.execPath, "../..")')" npm ci
	touch $@

benchmarks/peers/fastmcp/.venv: benchmarks/peers/fastmcp/requirements.txt | install
	$(PYTHON) -m venv --without-pip $@
	$(BIN)/uv pip sync --quiet --python $@ $<
	touch $@
