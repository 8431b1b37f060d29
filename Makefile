# Everyday commands. Run scripts/setup once before them.

PYTHON := .venv/bin/python
SOURCES = $(shell git ls-files --cached --others --exclude-standard '*.c' '*.cc' '*.h' '*.hpp' '*.cu' '*.cuh')

# Lets the emulator's build take its host code from the cache.
export CCACHE_BASEDIR := $(CURDIR)

.PHONY: build wheel test test-emulated test-arm test-wheel sanitize docs demo lint format clean

# An editable install: Python changes need no rebuild, C++ changes an incremental one.
build: $(PYTHON)
	$(PYTHON) -m pip install --quiet --no-build-isolation --no-deps --editable . \
	  -Cbuild-dir=build -Ccmake.define.HEADRACE_TESTS=ON

# A whole release, in dist/.
wheel:
	python3 packaging/build.py

test: build
	build/headrace_tests --gtest_brief=1
	$(PYTHON) -m pytest -q --numprocesses auto --maxprocesses 8 --dist loadfile

test-emulated: $(PYTHON)
	scripts/test-emulated

test-arm: $(PYTHON)
	scripts/test-arm

test-wheel: build
	scripts/test-release

sanitize:
	scripts/sanitize

docs: $(PYTHON)
	$(PYTHON) -m sphinx --quiet --fail-on-warning --fresh-env --conf-dir docs . build-site

# make demo PHOTOS=folder
demo: build
	$(PYTHON) examples/demo.py $(if $(PHOTOS),"$$PHOTOS")

lint: build
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy
	clang-format --dry-run --Werror $(SOURCES)
	scripts/tidy

format:
	$(PYTHON) -m ruff format .
	clang-format -i $(SOURCES)

clean:
	rm -rf build build-site dist

$(PYTHON):
	$(error Run scripts/setup first)
