# The short way in. Each target first installs what it lacks, and says so; CMake does the building.

# For example CMAKE_FLAGS=-DSHAPEWRIGHT_WERROR=ON.
CMAKE_FLAGS ?=
# Ninja's default, two more jobs than cores, only costs memory.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PREFIX ?= /usr/local
MODELS ?= examples
BENCHMARK_FLAGS ?=
FUZZ_SECONDS ?= 600

SHAPEWRIGHT := build/bin/shapewright
VENV := .venv/bin
DEMO := $(SHAPEWRIGHT) check examples/tiny_detector.onnx --soc Ascend310P3 --dims batch=1 \
  --traffic examples/generated_traffic.csv --columns height,width -k 6 --html build/demo.html
# Where we install Chromium, the page's tests fail without it; elsewhere they are skipped.
PYTEST := SHAPEWRIGHT_NEEDS_BROWSER=$(shell command -v apt-get) $(VENV)/pytest -q -n $(JOBS)
EVERYTHING := -DSHAPEWRIGHT_TESTS=ON -DSHAPEWRIGHT_PYTHON=ON \
  -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/python $(CMAKE_FLAGS)
# The first tests mostly run other programs. Those from gears_model on start the command thousands of
# times or on large models, which is slow under ASan; the fuzzers' short run takes their models through one process.
UNSANITIZED := $(patsubst %,--ignore=tests/cli/test_%.py, \
  completion generated_pages html install_packages layers manual op_build op_tutorial \
  shipped_operators gears_model many_inputs padding_random random_graphs rules)
# The first two repeat the other tests' calls with long searches, and the third mostly runs Dask. The
# random graphs are made in a process with too little address space for ASan.
UNSANITIZED_PYTHON := gears1 or test_manual_examples or on_a_cluster or test_session_random
# Python was not built with the sanitizers, so their library must come first. It frees little at exit.
UNDER_ASAN = ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
  LD_PRELOAD="$$(clang++-22 -print-file-name=libclang_rt.asan-$$(uname -m).so) libstdc++.so.6"

.PHONY: all install demo test test-install benchmark lint format sanitize fuzz tsan aarch64 venv clean help
.NOTPARALLEL:

all: ## Build build/bin/shapewright
	@scripts/install-packages.sh build
	@python3 -c "import numpy" 2>/dev/null || scripts/install-packages.sh numpy || \
	  echo "Going on without NumPy, which only the references of op test need."
	@scripts/install-onnxruntime.sh
	cmake --preset release -DSHAPEWRIGHT_TESTS=OFF -DSHAPEWRIGHT_PYTHON=OFF $(CMAKE_FLAGS)
	cmake --build --preset release -j $(JOBS) --target shapewright_cli

install: all ## Install the command, the libraries and the CMake package: make install PREFIX=folder
	cmake --build --preset release -j $(JOBS)
	cmake --install build --prefix "$(PREFIX:~/%=$(HOME)/%)"

demo: all ## Build, then check the example model with generated traffic, and write build/demo.html
	@echo "The traffic in this demo is generated, not real."
	$(DEMO)

test: venv ## Build, check the example model, and run every test
	@scripts/install-packages.sh browser
	cmake --preset release $(EVERYTHING)
	cmake --build --preset release -j $(JOBS)
	$(DEMO)
	ctest --preset release
	SHAPEWRIGHT=$(SHAPEWRIGHT) PYTHONPATH=$(CURDIR)/build/python $(PYTEST)

test-install: venv ## Install the wheel and the CMake package outside the checkout, and use them
	@echo "About to install into .venv, if missing:" $$(cat tests/install/requirements.txt)
	$(VENV)/pip install --quiet --disable-pip-version-check -r tests/install/requirements.txt
	cmake --preset release $(EVERYTHING)
	cmake --build --preset release -j $(JOBS) --target shapewright_python shapewright_completion \
	  sw_emulator
	$(PYTEST) --dist loadfile tests/install

benchmark: venv ## Measure against other tools: make benchmark MODELS=folder
	@echo "About to install into .venv, if missing:" $$(cat benchmarks/requirements.txt)
	$(VENV)/pip install --quiet --disable-pip-version-check -r benchmarks/requirements.txt
	cmake --preset release $(EVERYTHING)
	cmake --build --preset release -j $(JOBS) --target shapewright_cli benchmark_driver \
	  benchmark_session
	$(VENV)/python benchmarks/run.py $(MODELS) $(BENCHMARK_FLAGS)
	$(VENV)/python benchmarks/traffic.py
	$(VENV)/python benchmarks/runtime.py
	$(VENV)/python benchmarks/inspect_files.py
	$(VENV)/python benchmarks/ascendc.py

sanitize: venv ## Run the tests under ASan and UBSan, and each fuzzer briefly
	@scripts/install-packages.sh browser clang
	cmake --preset sanitize $(EVERYTHING)
	cmake --build --preset sanitize -j $(JOBS)
	ctest --preset sanitize
	SHAPEWRIGHT=build-sanitize/bin/shapewright SHAPEWRIGHT_SEEDS=0..1 $(PYTEST) tests/cli $(UNSANITIZED)
	SHAPEWRIGHT=build-sanitize/bin/shapewright $(PYTEST) tests/fuzz
	SHAPEWRIGHT=build-sanitize/bin/shapewright PYTHONPATH=$(CURDIR)/build-sanitize/python \
	  $(UNDER_ASAN) $(PYTEST) tests/python -k 'not ($(UNSANITIZED_PYTHON))'

fuzz: venv ## Fuzz each reader, and the flags: make fuzz FUZZ_SECONDS=600
	@scripts/install-packages.sh clang
	cmake --preset sanitize $(EVERYTHING)
	cmake --build --preset sanitize -j $(JOBS) --target fuzz
	SHAPEWRIGHT=build-sanitize/bin/shapewright SHAPEWRIGHT_FUZZ_SECONDS=$(FUZZ_SECONDS) \
	  $(PYTEST) tests/fuzz

tsan: ## Run the runtime's tests, with their threads, under ThreadSanitizer
	@scripts/install-packages.sh build test clang
	cmake --preset tsan $(CMAKE_FLAGS)
	cmake --build build-tsan -j $(JOBS) --target runtime_test base_test
	@# ThreadSanitizer cannot start threads after a fork.
	GTEST_FILTER='-*AfterFork' \
	  ctest --test-dir build-tsan --output-on-failure --no-tests=error -R '^(runtime|base)$$'

aarch64: ## Cross-compile the kernels and the algebra, and run their tests under qemu-user
	@scripts/install-packages.sh build aarch64
	cmake --preset release -B build-aarch64 --toolchain cmake/aarch64.cmake $(CMAKE_FLAGS) \
	  -DSHAPEWRIGHT_NEEDS_ONNXRUNTIME=OFF
	cmake --build build-aarch64 -j $(JOBS) --target kernels_test symbolic_test
	SHAPEWRIGHT_FORMULAS=150 ctest --test-dir build-aarch64 -j $(JOBS) --output-on-failure --no-tests=error \
	  -R '^(kernels|symbolic)'

lint: venv ## Run clang-format, ruff, mypy, the layer check and clang-tidy, changing nothing
	@scripts/install-packages.sh clang
	scripts/sources.sh '*.h' '*.cc' '*.cpp' | xargs -0 clang-format-22 --dry-run --Werror
	$(VENV)/ruff format --check
	$(VENV)/ruff check
	scripts/sources.sh '*.py' '*.pyi' ':!tests' | xargs -0 $(VENV)/mypy
	$(VENV)/python scripts/layers.py
	cmake --preset sanitize $(EVERYTHING)
	$(VENV)/python scripts/tidy.py build-sanitize

format: venv ## Format the C++ and Python sources
	@scripts/install-packages.sh clang
	scripts/sources.sh '*.h' '*.cc' '*.cpp' | xargs -0 clang-format-22 -i
	$(VENV)/ruff check --select I --fix
	$(VENV)/ruff format

venv:
	@scripts/install-packages.sh build test
	@scripts/install-onnxruntime.sh
	@scripts/make-venv.sh

clean: ## Remove the build folders
	rm -rf build build-debug build-sanitize build-tsan build-aarch64

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' Makefile | expand -t 14
