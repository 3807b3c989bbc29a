PYTHON ?= python3
BIN := .venv/bin
TORCH := torch==2.13.0
SAMPLE := @sample --labels @sample

.PHONY: demo test lint install browser

demo: install
	@mkdir -p out
	@printf '\n1. A day of traffic, with a hit rate that looks good. Were the hits right?\n\n'
	@$(BIN)/cachelint audit $(SAMPLE)
	@printf '\n2. The same traffic through other policies. Which one mends it?\n\n'
	@$(BIN)/cachelint replay $(SAMPLE)
	@printf '\n3. All of it as one page, to send to the team.\n\n'
	@$(BIN)/cachelint report $(SAMPLE) --output out/report.html

test: lint browser
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The report's tests need Chromium: the system's, Debian's if we may install it, or Playwright's.
browser: install
	@command -v chromium >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium >/dev/null \
			&& command -v chromium >/dev/null; } \
		|| $(BIN)/playwright install chromium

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
