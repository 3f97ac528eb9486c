PYTHON ?= python3
BIN := .venv/bin
PEERS := .venv-peers/bin

.PHONY: demo test test-slow test-install docs quality speed speed-trial ready lock

demo: .venv/installed
	$(BIN)/skthreat demo

test: .venv/installed docs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q

# Compares with transformers on real checkpoints: installs torch and downloads about 3 GB.
test-slow: .venv/installed .venv-peers/installed
	$(BIN)/python -m pip install --quiet jax
	$(BIN)/pytest -q -m slow

# Installs a wheel and the last commit into new environments, and uses them. It needs uv.
# PYTHONS names two interpreters, one for each; QUICK=1 runs the demo twice, not ten times.
test-install:
	$(PYTHON) tests/installing.py $(if $(QUICK),--quick) $(PYTHONS)

# The manual, in build/docs. It starts afresh, since Sphinx would not warn again of unchanged pages.
docs: .venv/installed
	rm -rf build/docs docs/generated
	$(BIN)/sphinx-build --quiet --fail-on-warning docs build/docs

# The detector's quality beside its peers'; about two hours on two cores. It resumes where it stopped.
quality: .venv/installed .venv-peers/installed
	for peer in tfidf fine-tuned "fasttext insults sexism" "setfit insults sexism" \
		"roberta insults sexism offensive"; do \
		$(PEERS)/python -m benchmarks.peers.quality $$peer || exit; done
	$(BIN)/python -m experiments.quality
	$(BIN)/python -m experiments.detector

# The tables of docs/speed.md. BENCH is a list of patterns for asv's --bench; BENCH=. runs all.
HEADLINE := Fast MiniLM Ready Cleaner Predict MiniLMOnForums Published Roberta BaseSize
BENCH ?= $(HEADLINE:%=[.]%[.]) FineTuning.*balanced
# Where bytecode is not kept, start-up would time Python's compiler.
ASV_RUN := PYTHONDONTWRITEBYTECODE= PYTHONPYCACHEPREFIX='$(CURDIR)/.asv/bytecode' \
	$(BIN)/asv run --python=same --show-stderr

# asv saves only as a run ends, so each pattern has its own, and a second call resumes.
speed: .venv/installed .venv-peers/installed .asv/machine
	for pattern in $(BENCH:%='%'); do $(ASV_RUN) --bench "$$pattern" --record-samples \
		--set-commit-hash HEAD --skip-existing-successful || failed=1; done; \
	$(BIN)/python -m benchmarks.tables && test -z "$$failed"

# Runs the same on a few posts, and stores the models and batch sizes in benchmarks/results/speed.
speed-trial: .venv/installed .venv-peers/installed .asv/machine
	SKTHREAT_TRIAL=1 $(ASV_RUN) --quick $(BENCH:%=--bench '%')

.asv/machine: | .venv/installed
	$(BIN)/asv machine --yes
	mkdir -p .asv && touch $@

# The shipped weights, from $SKTHREAT_DATA; about 40 minutes on two cores. It resumes from build/ready.
ready: .venv/installed
	$(BIN)/python -m training

lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml -o requirements-dev.txt

.venv/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@

.venv-peers/installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	$(PEERS)/python -m pip install --quiet -r $<
	touch $@
