PYTHON ?= python3
BIN := .venv/bin
PACKAGES := core datasets $(wildcard plugins/*)
FOR_RUN := core datasets plugins/bolt-encoders plugins/bolt-ostc plugins/bolt-gcd
# A worker takes a run of neighbouring tests, so that few fixtures are built twice.
WORKERS ?= 2
PYTEST := $(BIN)/pytest --numprocesses=$(WORKERS) --dist=worksteal
INSTALL := $(BIN)/python -m pip install --quiet

.PHONY: run setup test test-quick lint docs docs-output dist check-dist

run: .venv/.for-run
	@$(BIN)/bolt run
	@echo
	@echo 'To try these commands, first run: source .venv/bin/activate'
	@echo 'For the meaning of F1, AUROC and the other terms, read docs/glossary.md.'
	@echo 'To classify messages of your own, follow docs/tutorials/engineers.md.'

setup: .venv/.everything

test: setup
	$(PYTEST)

test-quick: setup
	HF_HUB_OFFLINE=1 HF_HOME=.venv/no-models $(PYTEST) -m 'not slow'

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: setup
	$(BIN)/sphinx-build --fail-on-warning --quiet --fresh-env docs docs/_build
	@echo "Open docs/_build/index.html in a browser."

docs-output: setup
	BOLT_REFRESH_DOCS=1 $(BIN)/pytest tests/docs/test_doc_commands.py -k prints_what_it_shows

dist: .venv/.created
	$(INSTALL) build
	for package in $(PACKAGES); do $(BIN)/python -m build --outdir dist $$package || exit; done

check-dist: dist
	$(INSTALL) uv
	$(BIN)/python tests/release/check_installs.py

.venv/.created:
	$(PYTHON) -m venv .venv
	$(INSTALL) --upgrade 'pip>=25.1'
	touch $@

.venv/.for-run: .venv/.created $(FOR_RUN:=/pyproject.toml)
	@echo "Installing BOLT in .venv."
	@$(INSTALL) $(FOR_RUN:%=--editable ./%)
	@touch $@

.venv/.everything: .venv/.created pyproject.toml $(PACKAGES:=/pyproject.toml)
	@echo "Installing every package, PyTorch and the test tools in .venv. This takes some minutes."
	$(INSTALL) --group dev $(PACKAGES:%=--editable ./%)
	touch $@ .venv/.for-run
