PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test test-quick lint check-addons check-gpu check-lowest check-serving

$(READY): setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	$(BIN)/pip install --quiet --no-deps tensorflow-serving-api  # its pin must not choose our TensorFlow
	touch $@

demo: $(READY)
	$(BIN)/pgbidir demo --report=runs/report.html --overwrite
	@echo "Open runs/report.html to see where each word came from."

test: $(READY)
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

# It leaves out the tests that train, export or compile the most.
SLOW := benchmarks export models pretrained training release test_headline_model.py test_parts.py test_summarizer.py \
	cli/test_2017_commands.py cli/test_compare.py cli/test_convert.py cli/test_score.py \
	baselines/test_topiary.py evaluation/test_oracles.py generating/test_stepping.py
test-quick: $(READY)
	$(BIN)/pytest --numprocesses=2 --dist=loadfile $(SLOW:%=--ignore=tests/%)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# tensorflow-addons needs TensorFlow 2.15, and so Python 3.11 at the newest.
check-addons: $(READY)
	python3.11 -m venv .venv-addons
	.venv-addons/bin/pip install --quiet tensorflow-cpu==2.15.1 tensorflow-addons==0.23.0
	$(BIN)/python tools/check_addons.py write .venv-addons/ours.npz
	.venv-addons/bin/python tools/check_addons.py check .venv-addons/ours.npz

# make check-gpu DATA='cnndm/train_*' VOCAB=cnndm/vocab
check-gpu: $(READY)
	@test -n "$(DATA)" -a -n "$(VOCAB)" || { echo "give news to time: make check-gpu DATA='GLOB' VOCAB=FILE"; exit 2; }
	@command -v nvidia-smi >/dev/null || { echo "no NVIDIA driver was found, so nothing was checked"; exit 2; }
	$(BIN)/pip install --quiet --editable ".[gpu]"
	$(BIN)/python -c "import sys, tensorflow as tf; sys.exit(0 if tf.config.list_physical_devices('GPU') else 'TensorFlow sees no GPU')"
	$(BIN)/pytest tests/models tests/training/test_device.py tests/training/test_tf1_parity.py
	$(BIN)/python -m benchmarks.speed --data_path='$(DATA)' --vocab_path='$(VOCAB)'

# Every `name>=version` of setup.py is installed at just that version. TESTS=tests runs them all.
LOWEST ?= .venv-lowest
TESTS ?= tests/documents tests/text/test_tokenizer.py tests/test_host.py tests/cli/test_prepare.py \
	tests/training/test_tensorboard.py
check-lowest:
	$(PYTHON) -m venv $(LOWEST)
	grep -oE '"[a-z0-9.-]+>=[0-9.]+' setup.py | tr -d '"' | sed 's/>=/==/' > $(LOWEST)/floors.txt
	$(LOWEST)/bin/pip install --quiet --no-compile --constraint $(LOWEST)/floors.txt \
		".[documents,excel,parquet,tagger]" fpdf2 hypothesis pytest
	cd $(LOWEST) && bin/pgbidir summarize "$(CURDIR)/examples/article.txt"
	$(LOWEST)/bin/python -m pytest $(TESTS)

check-serving: $(READY)
	$(BIN)/python tools/check_serving.py default
