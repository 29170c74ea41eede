PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
CORE = .venv-core
PEERS = .venv-peers
INSTALL = -m pip install --quiet --disable-pip-version-check
PYTEST = -m pytest --numprocesses auto --dist worksteal
# Before the tests, or each of their processes would do it.
COMPILE = $(BIN)/cfrec recommend --demo --all-users --engine compiled --quiet > /dev/null \
	&& $(BIN)/python -c "from cfrec.clicks import engine; engine.start()"

.PHONY: demo test test-core test-bounds lint format docs bench survey scale accuracy clean

demo: $(VENV)/.core
	@PATH="$(abspath $(BIN)):$$PATH" sh docs/tour.sh

test: $(VENV)/.tools
	$(COMPILE)
	$(BIN)/python $(PYTEST) $(ARGS)

# The same tests with click and tqdm as the only runtime packages.
test-core: $(CORE)/.pytest
	$(CORE)/bin/python $(PYTEST) $(ARGS)

# On machine code in which an index out of bounds ends the process.
test-bounds: export NUMBA_BOUNDSCHECK = 1
test-bounds: $(VENV)/.tools
	$(COMPILE)
	CFREC_TEST_ENGINE=compiled $(BIN)/python $(PYTEST) tests/kernels tests/reading tests/models/auto tests/models/test_next.py \
		tests/clicks --ignore tests/clicks/test_learning.py $(ARGS)

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src

format: $(VENV)/.tools
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

docs: $(VENV)/.core
	$(BIN)/python tests/reference.py > docs/commands.md

bench: $(VENV)/.tools $(PEERS)/.peers
	$(PEERS)/bin/python tests/bench/run.py --cfrec $(BIN)/cfrec $(ARGS)

survey scale: $(VENV)/.tools $(PEERS)/.peers
	$(PEERS)/bin/python tests/bench/$@.py --cfrec $(BIN)/cfrec $(ARGS)

accuracy: $(VENV)/.tools
	$(BIN)/python tests/bench/accuracy.py $(ARGS)

clean:
	rm -rf $(VENV) $(CORE) $(PEERS) .bench dist

$(VENV)/.core: pyproject.toml
	@echo "Setting up $(VENV) ..."
	@$(PYTHON) -m venv $(VENV)
	@$(BIN)/python $(INSTALL) --editable .
	@touch $@

$(VENV)/.tools: $(VENV)/.core
	$(BIN)/python $(INSTALL) 'pip>=25.1'
	$(BIN)/python $(INSTALL) --editable '.[all]' --group test --group lint
	@touch $@

$(CORE)/.pytest: pyproject.toml
	$(PYTHON) -m venv $(CORE)
	$(CORE)/bin/python $(INSTALL) --editable . pytest pytest-xdist
	@touch $@

$(PEERS)/.peers: tests/bench/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python $(INSTALL) --requirement $<
	@touch $@
