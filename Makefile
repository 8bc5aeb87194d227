# Each target makes its own environment in .venv, and reuses it afterwards.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CPU_TORCH ?= torch==2.13.0

# PyPI's torch for Linux brings several gigabytes of CUDA, so a machine without a GPU takes the CPU build.
cpu_torch = @if [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1 && ! $(1) -q show torch 2>/dev/null; then \
	$(1) install -q --no-deps --retries 1 --index-url https://download.pytorch.org/whl/cpu "$(CPU_TORCH)"; fi

.PHONY: demo test index bench eval reproduce
demo: $(VENV)/.installed
	@$(BIN)/factspan demo

test: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest

# Wikipedia on 2018-12-20 and 2021-02-20; docs/wikipedia.md explains each variable. SOURCE may be a pattern.
option = $(if $($(2)),--$(1) "$($(2))")
sources = $(foreach file,$(sort $(wildcard $(SOURCE))),--source "$(file)")
index: $(VENV)/.installed
	$(BIN)/factspan wikipedia --index "$(or $(INDEX),wikipedia-index)" $(call option,profile,PROFILE) \
		$(call option,limit,LIMIT) $(call option,date,DATE) $(call option,mirror,MIRROR) $(call option,ray,RAY) \
		$(if $(findstring *,$(SOURCE)),$(or $(sources),--source "$(SOURCE)"),$(call option,source,SOURCE)) $(OPTIONS)

# DATA names a folder of the public data sets, which are otherwise downloaded. INDEX names an index of
# Wikipedia; without one, the gold passages of Natural Questions stand in for 2018.
OUT ?= report
data = $(if $(DATA),--data "$(DATA)")
index = $(if $(INDEX),--index "$(INDEX)")
eval: $(VENV)/.installed
	$(BIN)/factspan eval situatedqa $(data) $(index) --out "$(OUT)/situatedqa"

# The paper as published. A step whose profile.toml exists is done, so a stopped run goes on.
reproduce: $(VENV)/.installed
	test -f "$(OUT)/duration/profile.toml" || $(BIN)/factspan train duration $(data) --profile "$(or $(PROFILE),paper)" \
		--head classification --on timeqa $(DURATION_OPTIONS) --out "$(OUT)/duration"
	test -f "$(OUT)/calibrators/profile.toml" || $(BIN)/factspan train calibrator $(data) \
		--profile "$(OUT)/duration/profile.toml" --features paper --out "$(OUT)/calibrators"
	$(BIN)/factspan eval duration $(data) --profile "$(OUT)/calibrators/profile.toml" --out "$(OUT)/figure-3"
	$(BIN)/factspan eval calibration $(data) --profile "$(OUT)/calibrators/profile.toml" --years 3 --out "$(OUT)/table-3"
	$(BIN)/factspan eval situatedqa $(data) $(index) --profile "$(OUT)/calibrators/profile.toml" --out "$(OUT)/table-5"

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("factspan needs Python 3.11 or later; run make PYTHON=python3.12, or the like.")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	@echo "Installing factspan and its dependencies in $(VENV) (about 2 GB without a GPU)."
	$(call cpu_torch,$(BIN)/pip)
	$(BIN)/pip install -q -e .
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install -q -e ".[dev]"
	@touch $@

# Each peer has an environment of its own, Haystack's with the same torch. docs/performance.md has the method.
PEER ?= ../shared/peer/haystack_qa.py
bench: $(VENV)/.installed-dev $(VENV)/peer/.installed $(VENV)/extractors/.installed
	@$(BIN)/python -m benchmarks.speed --data "$(or $(DATA),../shared/data)" --peer $(VENV)/peer/bin/python "$(PEER)" \
		--extractors $(VENV)/extractors/bin/python $(OPTIONS)

$(VENV)/peer/.installed: | $(BIN)/python
	$(PYTHON) -m venv $(VENV)/peer
	$(call cpu_torch,$(VENV)/peer/bin/pip)
	$(VENV)/peer/bin/pip install -q haystack-ai sentence-transformers-haystack transformers-haystack faiss-haystack
	@touch $@

$(VENV)/extractors/.installed: | $(BIN)/python
	$(PYTHON) -m venv $(VENV)/extractors
	$(VENV)/extractors/bin/pip install -q wikiextractor gensim
	@touch $@
