# Each target makes the virtual environment that it needs. ARGS goes to the command, as in
# `make validate ARGS="--op 'conv*'"`.

PYTHON ?= python3
ARGS ?=
RUNTIMES = onnxruntime,torch,openvino,paddle,litert,jax,opencv,tract

.PHONY: validate validate-acl test test-runtimes lint selfcheck bench docs publish clean

validate: .venv/has-onnxruntime
	.venv/bin/acl-validate run --backend onnxruntime -n auto $(ARGS)

# Set ACL_DIR to use a build of your own.
validate-acl: .venv/has-test
	.venv/bin/python -m acl_validate.backends.acl
	.venv/bin/acl-validate run --backend acl -n auto $(ARGS)

test: .venv/has-test
	.venv/bin/pytest -m "not runtime" -n auto --dist worksteal $(ARGS)

selfcheck: .venv/has-test
	.venv/bin/acl-validate selfcheck -n auto $(ARGS)

lint: .venv/has-test .venv/has-lint
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

docs: .venv/has-test
	.venv/bin/python scripts/operators_page.py docs/operators.md
	.venv/bin/python scripts/findings_pages.py docs

test-runtimes: .venv-runtimes/ready
	ACL_VALIDATE_REQUIRE=1 .venv-runtimes/bin/pytest -m runtime -n auto --dist worksteal $(ARGS)

bench: .venv-runtimes/ready
	.venv-runtimes/bin/python benchmarks/run.py $(ARGS)

# Rewrites reports/published/ from a whole precommit run of each bundled backend.
publish: .venv-runtimes/ready
	.venv-runtimes/bin/python -m acl_validate.backends.acl
	.venv-runtimes/bin/python scripts/publish.py $(ARGS)

clean:
	rm -rf .venv .venv-runtimes build dist

%/bin/python:
	$(PYTHON) -m venv $*

.PRECIOUS: %/bin/python

.venv/has-%: pyproject.toml constraints.txt | .venv/bin/python
	.venv/bin/python -m pip install --quiet -c constraints.txt -e ".[$*]"
	touch $@

.venv-runtimes/ready: pyproject.toml constraints.txt | .venv-runtimes/bin/python
	.venv-runtimes/bin/python -m pip install --quiet -c constraints.txt -e ".[test,browser,$(RUNTIMES)]" tinygrad
	touch $@
