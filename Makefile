PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
CORE = .venv-core
PEERS = .venv-peers
INSTALL = -m pip install --quiet --disable-pip-version-check

.PHONY: demo test test-core lint format docs bench survey scale clean

demo: $(VENV)/.core
	@PATH="$(abspath $(BIN)):$$PATH" sh docs/tour.sh

test: $(VENV)/.tools
	$(BIN)/python -m pytest $(ARGS)

# The same tests with click and tqdm as the only runtime packages.
test-core: $(CORE)/.pytest
	$(CORE)/bin/python -m pytest $(ARGS)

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
	$(CORE)/bin/python $(INSTALL) --editable . pytest
	@touch $@

$(PEERS)/.peers: tests/bench/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python $(INSTALL) --requirement $<
	@touch $@
