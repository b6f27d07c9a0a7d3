PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Ray is large, and its tests are skipped without it: make test EXTRAS=dev,onnx,serve,ray
EXTRAS ?= dev,onnx,serve

comma := ,
INSTALLED := $(VENV)/installed-$(subst $(comma),-,$(EXTRAS))
RECIPE := setup.py pyproject.toml constraints.txt $(wildcard upstream/*.py upstream/edits/*.py upstream/additions/*.py)

.PHONY: test demo lint gpu-check install

test: install
	OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 TOKENIZERS_PARALLELISM=false HF_HUB_OFFLINE=1 \
		$(BIN)/python -m pytest -n 2

demo: install
	$(BIN)/allennlp train training_config/biaffine_ace.jsonnet --with sample -s runs/demo --force
	$(BIN)/allennlp evaluate runs/demo fixtures/sample_corpus/test.jsonl --html runs/demo/report.html
	$(BIN)/allennlp predict runs/demo fixtures/demo.txt
	@echo 'Gold and predicted entities, side by side: runs/demo/report.html'

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# For a machine with a GPU and no network, so it installs nothing. It runs in $(VENV) if that is
# there, and otherwise with $(PYTHON). Other test files may import what is missing there.
gpu-check: RUN = HF_HUB_OFFLINE=1 TOKENIZERS_PARALLELISM=false $(or $(wildcard $(BIN)/python),$(PYTHON))
gpu-check:
	@$(RUN) -c 'import allennlp' 2> /dev/null || { echo 'gpu-check needs span-ner installed: run make install where there is a network.' >&2; exit 1; }
	@$(RUN) -c 'import sys, torch; torch.cuda.is_available() or sys.exit(f"gpu-check needs a CUDA GPU, and torch {torch.__version__} finds none that it can use.")'
	$(RUN) -m pytest -m gpu $$(grep -rl --include='test_*.py' mark.gpu tests)
	$(RUN) -m benchmarks.gpu

# The second line mends upstream/patched, which the editable install runs from, if it is gone.
install: $(INSTALLED)
	@$(BIN)/python -m upstream.build > /dev/null

$(INSTALLED): $(RECIPE)
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	touch $@
