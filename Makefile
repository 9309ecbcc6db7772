PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/.installed
	@cat grammars/aozhou.txt
	@$(BIN)/vanda-py decode grammars/aozhou.irtg < grammars/aozhou.txt

test: .venv/.installed-test .venv/.tried-kenlm
	$(BIN)/pytest $(TESTS)

lint: .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@

.venv/.tried-kenlm: pyproject.toml | $(BIN)/pip
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[kenlm]' > .venv/kenlm.log 2>&1 \
		|| echo "kenlm did not build (see .venv/kenlm.log), so the tests that compare with it will skip"
	@touch $@
