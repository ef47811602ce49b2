PYTHON ?= python3
BIN := .venv/bin
TORCH ?= torch==2.13.0
# On Linux, the usual torch brings gigabytes of CUDA. So a machine without an NVIDIA GPU takes the CPU build.
CPU_ONLY ?= $(shell [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1 && echo yes)
CPU_INDEX ?= https://download.pytorch.org/whl/cpu

.PHONY: install demo test lint

install: .venv/installed

demo: install
	$(BIN)/scd-hf predict --input examples/demo/hotel_reviews.csv --output runs/demo.jsonl
	@head -n 3 runs/demo.jsonl
	$(BIN)/scd-hf report --tagged --input runs/demo.jsonl --output runs/demo.html

test: .venv/installed-for-tests
	$(BIN)/pytest -q -n 2

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
ifeq ($(CPU_ONLY),yes)
	@# From a wheel on disk if pip knows of one, or else from PyTorch's own index.
	$(BIN)/pip install -q --no-deps --no-index $(TORCH)+cpu 2>/dev/null \
		|| $(BIN)/pip install -q --no-deps --retries 1 --timeout 20 --index-url $(CPU_INDEX) $(TORCH) \
		|| { echo "No CPU build of torch was found. To take the usual one, with CUDA, add CPU_ONLY=no." >&2; exit 1; }
endif
	$(BIN)/pip install -q $(TORCH) -e '.[onnx,label]'
	touch $@

.venv/installed-for-tests: .venv/installed
	$(BIN)/pip install -q -e '.[test]'
	touch $@
