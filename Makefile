PYTHON ?= python3
BIN := .venv/bin
SOURCE := core store worker service cli
export PATH := $(PATH):$(CURDIR)/.venv/programs/bin:$(CURDIR)/.venv/s3/bin

.PHONY: serve test test-install lint openapi bench redis browser s3

serve: .venv/.base redis
	exec $(BIN)/voxprior serve $(ARGS)

test: .venv/.test redis browser s3
	$(BIN)/pytest $(ARGS)

test-install: .venv/.test redis
	scripts/check-install $(ARGS)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy $(SOURCE)
	$(BIN)/lint-imports

openapi: .venv/.base
	$(BIN)/python -m voxprior_service.openapi > openapi/openapi.json

bench: .venv/.bench redis s3
	$(BIN)/python -m benchmarks $(CORPUS) $(ARGS)

redis: | $(BIN)/python
	@command -v redis-server >/dev/null || command -v valkey-server >/dev/null || scripts/install redis

browser: | .venv/.test
	@command -v chromium >/dev/null || scripts/install browser

s3: | $(BIN)/python
	@command -v weed >/dev/null || scripts/install s3

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e .
	@touch $@

.venv/.test .venv/.bench: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e '.[$*]'
	@touch $@ .venv/.base
