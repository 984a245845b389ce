PYTHON ?= python3
BIN := .venv/bin
EXAMPLE := examples/quickstart

.PHONY: demo test lint lab bundle pods cluster

demo: .venv/installed
	$(BIN)/outroute plan $(EXAMPLE)/policy.yaml -f $(EXAMPLE)/cluster
	$(BIN)/outroute render $(EXAMPLE)/policy.yaml -f $(EXAMPLE)/cluster --target node --out build/demo/node
	$(BIN)/outroute render $(EXAMPLE)/policy.yaml -f $(EXAMPLE)/cluster --target kubeadm --out build/demo/kubeadm

test: .venv/installed-dev
	$(BIN)/pytest -n auto $(PYTEST_ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The real programs that the lab tests run. Needs root, Debian 12 and micromamba.
lab:
	scripts/install-lab

# Real pods on a real kubelet, and real dockerd. Neither may run as root, so root's run becomes nobody's.
pods: .venv/installed-dev
	$(BIN)/python -m compileall -q src
	scripts/unprivileged $(BIN)/pytest -p no:cacheprovider tests/pods/real_*.py $(PYTEST_ARGS)

# A whole cluster in an emulated machine. scripts/check-cluster says what it needs.
cluster: .venv/installed-dev bundle
	scripts/check-cluster $(PYTEST_ARGS)

# dist/outroute: one program for nodes that have no Python.
bundle: .venv/installed-bundle
	PYTHON=$(BIN)/python scripts/build-bundle

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-bundle: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bundle]'
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@# The extra `kerberos` is compiled against libkrb5-dev, which `make lab` installs. Unoptimised, that takes a minute.
	if command -v krb5-config >/dev/null; then \
	  CFLAGS='-O0 -g0' $(BIN)/pip install --quiet --constraint constraints.txt --editable '.[kerberos]'; fi
	touch $@ .venv/installed
