PYTHON ?= python3
BIN := .venv/bin
# On Linux, PyPI's torch brings gigabytes of CUDA. For a smaller one, set TORCH to what pytorch.org gives for a CPU.
TORCH ?= torch==2.13.0

.PHONY: install demo test lint

install: .venv/installed

demo: install
	$(BIN)/scd-hf train --preset fast --source examples/demo/laptops.jsonl --target examples/demo/restaurants.txt \
		--output_dir runs/demo --overwrite_output_dir
	$(BIN)/scd-hf predict --model runs/demo --input examples/demo/new_reviews.txt

test: .venv/installed-for-tests
	$(BIN)/pytest -q -n 2

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q $(TORCH)
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-for-tests: .venv/installed
	$(BIN)/pip install -q -e '.[test]'
	touch $@
