# Every target sets up what it needs in .venv. Most need only Python 3.11+ and make.
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
PY := "$(BIN)/python"
MARK = $(PY) -c "open('$@', 'w').close()"

.PHONY: demo test lint windows oldest newest judges bench reference samples

demo: .venv/has-dsclean
	@$(PY) scripts/demo.py

test: .venv/has-test
	$(PY) -m pytest -n auto --maxprocesses 8

lint: .venv/has-lint
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy
	"$(BIN)/lint-imports" --no-cache

# These also need micromamba, and windows needs Wine. ARGS go to pytest.
windows oldest newest: .venv/has-platforms
	$(PY) scripts/platforms.py $@ $(ARGS)

# Installs real trainers in .venv-judges, which takes 7 GB. make judges ARGS="--help" lists the options.
judges: .venv/has-dsclean
	$(PY) -m judges $(ARGS)

# make bench ARGS="--help" lists the options.
bench: .venv/has-bench
	$(PY) -m benchmarks $(ARGS)

reference: .venv/has-dsclean
	$(PY) scripts/generate_reference.py

samples: .venv/has-dsclean
	$(PY) sample_data/make_samples.py

.venv/pyvenv.cfg:
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('dsclean needs Python 3.11 or later: try make PYTHON=python3.11')"
	$(PYTHON) -m venv .venv

.venv/has-dsclean: pyproject.toml | .venv/pyvenv.cfg
	$(PY) -m pip install --quiet --editable .
	@$(MARK)

.venv/has-%: pyproject.toml | .venv/pyvenv.cfg
	$(PY) -m pip install --quiet --editable ".[$*]"
	@$(MARK)
