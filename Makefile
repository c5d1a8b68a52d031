PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
DEMO := --log_root=runs --exp_name=demo

.PHONY: demo test lint

$(READY): setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

demo: $(READY)
	rm -rf runs/demo
	$(BIN)/pgbidir --mode=train $(DEMO) --preset=small --max_steps=150 --batch_size=8 --vocab_size=150 \
		--data_path=examples/train.jsonl --val_path=examples/val.jsonl --val_every_steps=25
	$(BIN)/pgbidir --mode=decode $(DEMO) --single_pass --data_path=examples/test.jsonl --output=runs/demo/test
	$(BIN)/pgbidir --mode=score --predictions=lead3 --references=examples/test.jsonl
	$(BIN)/pgbidir --mode=summarize $(DEMO) examples/article.txt

test: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
