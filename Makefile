# Each target makes its own environment in .venv, and reuses it afterwards.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CPU_TORCH ?= torch==2.13.0

# PyPI's torch for Linux brings several gigabytes of CUDA, so a machine without a GPU takes the CPU build.
cpu_torch = @if [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1 && ! $(1) -q show torch 2>/dev/null; then \
	$(1) install -q --no-deps --retries 1 --index-url https://download.pytorch.org/whl/cpu "$(CPU_TORCH)"; fi

.PHONY: demo test bench
demo: $(VENV)/.installed
	@$(BIN)/factspan demo

test: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("factspan needs Python 3.11 or later; run make PYTHON=python3.12, or the like.")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	@echo "Installing factspan and its dependencies in $(VENV) (about 1.5 GB without a GPU)."
	$(call cpu_torch,$(BIN)/pip)
	$(BIN)/pip install -q -e .
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install -q -e ".[dev]"
	@touch $@

# The peer has an environment of its own, with the same torch.
DATA ?= ../shared/data
PEER ?= ../shared/peer/haystack_qa.py
bench: $(VENV)/.installed $(VENV)/peer/.installed
	$(BIN)/python benchmarks/against_haystack.py $(DATA)/factbook $(VENV)/peer/bin/python $(PEER)

$(VENV)/peer/.installed: | $(BIN)/python
	$(PYTHON) -m venv $(VENV)/peer
	$(call cpu_torch,$(VENV)/peer/bin/pip)
	$(VENV)/peer/bin/pip install -q haystack-ai sentence-transformers-haystack transformers-haystack faiss-haystack
	@touch $@
