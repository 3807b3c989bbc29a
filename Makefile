PYTHON ?= python3
BIN := .venv/bin
TORCH := torch==2.13.0
SAMPLE := sample_data/incident.parquet
LABELS := --labels sample_data/incident.labels.parquet

.PHONY: demo test lint install

demo: install
	$(BIN)/cachelint diversity $(SAMPLE)
	$(BIN)/cachelint replay $(SAMPLE) $(LABELS)
	$(BIN)/cachelint overlap $(SAMPLE) $(LABELS) --output out/overlap.png

test: lint
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

# PyPI's Linux torch brings gigabytes of CUDA, so take a CPU build where pip can find one.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q "$(TORCH)+cpu" 2>/dev/null \
		|| $(BIN)/pip install -q --retries 0 --timeout 10 "$(TORCH)" \
			--index-url https://download.pytorch.org/whl/cpu 2>/dev/null \
		|| $(BIN)/pip install -q "$(TORCH)"
	$(BIN)/pip install -q -e ".[dev]"
	touch $@
