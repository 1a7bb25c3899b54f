# Every target first installs whatever it needs and does not find.
SETUP := bash scripts/setup.sh
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(CURDIR)/.tools/bin:$(PATH)
QUICK_TESTS := tests/core tests/text tests/table tests/synthesis tests/test_config.py tests/test_docs.py tests/test_formats.py \
	tests/stories/test_roundtable.py tests/stories/test_steering.py
# Tests spend about half their time waiting for servers, so each core gets two workers.
WORKERS := $(shell echo $$((2 * $$(getconf _NPROCESSORS_ONLN))))

.PHONY: run test check lint chaos fuzz bench live eval catalogues lock

# The Slack app if SLACK_BOT_TOKEN is set, else the sandbox.
run:
	@$(SETUP) runtime redis-if-possible tesseract-if-possible
	@exec $(BIN)/python scripts/run.py

test: lint
	@$(SETUP) redis chromium tesseract curl jq
	$(BIN)/pytest -n $(WORKERS) --maxprocesses 12 --dist worksteal

# Lint, types and the quick tests, for use while you work.
check: lint
	@$(SETUP) redis
	$(BIN)/pytest -n logical --dist loadfile $(QUICK_TESTS)

lint:
	@$(SETUP) dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Real processes under injected faults.
chaos:
	@$(SETUP) dev redis
	$(BIN)/python -m benchmarks.chaos $(ARGS)

# Seeded random input for our own parsers, under a cap on time and memory.
fuzz:
	@$(SETUP) dev
	$(BIN)/python -m benchmarks.fuzz $(ARGS)

# Speed, beside two peers.
bench:
	@$(SETUP) dev redis tesseract peers
	$(BIN)/python -m benchmarks.bench $(ARGS)

# A whole roundtable with two small real models on Ollama.
live:
	@$(SETUP) dev redis ollama live
	$(BIN)/python -m benchmarks.live $(ARGS)

# Cases whose points are known, through your own models. ARGS=--local uses those of `make live`.
eval:
	@$(SETUP) dev redis $(if $(findstring --local,$(ARGS)),ollama live) $(if $(findstring --peer,$(ARGS)),peers)
	$(BIN)/python -m benchmarks.evaluation $(ARGS)

# Bring the translation catalogues in line with the source. ARGS=it starts a new one.
catalogues:
	@$(SETUP) dev
	$(BIN)/python -m scripts.catalogues update $(ARGS)

# Bring the locks in line with pyproject.toml. ARGS=--upgrade also moves to the newest releases.
lock:
	@$(SETUP) uv
	@bash scripts/lock.sh $(ARGS)
