PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
SOURCE := core store worker service streams cli
export PATH := $(PATH):$(CURDIR)/.venv/programs/bin:$(CURDIR)/.venv/s3/bin:$(CURDIR)/.venv/gecko/bin

.PHONY: serve test test-install lint openapi bench redis browser s3

serve: .venv/.base redis
	exec $(BIN)/voxprior serve $(ARGS)

test: .venv/.test redis browser s3
	$(BIN)/pytest $(ARGS)

test-install: .venv/.test redis
	scripts/check-install $(ARGS)

lint: .venv/.test node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy $(SOURCE)
	$(BIN)/lint-imports
	npm run --silent lint

openapi: .venv/.base
	$(BIN)/python -m voxprior_service.openapi > openapi/openapi.json

bench: .venv/.bench redis browser s3
	$(BIN)/python -m benchmarks $(CORPUS) $(ARGS)

redis: | $(BIN)/python
	@command -v redis-server >/dev/null || command -v valkey-server >/dev/null || scripts/install redis

browser: | .venv/.test
	@command -v chromium >/dev/null || scripts/install browser
	@command -v firefox-esr >/dev/null || scripts/install firefox
	@command -v geckodriver >/dev/null || scripts/install geckodriver

node_modules: package.json
	npm install --silent --no-package-lock
	@touch $@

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
