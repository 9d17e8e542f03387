# A thin front for CMake. `make` only builds; `make demo`, `make test` and the checks first install
# whatever they lack.
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 600
PREFIX ?= /usr/local
MAKEFLAGS += --no-print-directory

# The tests mostly sleep, so more of them than there are cores can run at once.
CTEST = ctest --output-on-failure --no-tests=error --parallel $(if $(findstring sanitize,$@),4,9)
configure = cmake -S . -B $(1) --log-level=WARNING $(CMAKE_FLAGS) $(2)
build = $(call configure,$(1),$(2)) && cmake --build $(1) --parallel $(JOBS)

.PHONY: all install package fuzz setup demo test test-embree4 sanitize lint format bench bench-batch bench-captures bench-cluster bench-cluster-scale bench-daemon bench-hooks bench-learn bench-ration bench-render clean

all:
	@command -v cmake >/dev/null || { echo "cmake is missing: run \`make setup\` first." >&2; exit 1; }
	@$(call build,$(BUILD))

# Configuring again under sudo would leave root's files in the build.
install:
	@test -f $(BUILD)/CMakeCache.txt || $(call configure,$(BUILD))
	@cmake --build $(BUILD) --parallel $(JOBS)
	@DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(PREFIX)"

package:
	@scripts/setup build package
	@scripts/package $(BUILD)/packages
	@lintian --fail-on error $(BUILD)/packages/*.changes

setup:
	@scripts/setup build

demo: setup
	@$(call build,$(BUILD))
	@$(BUILD)/part demo --out $(BUILD)/demo

test:
	@scripts/setup build test
	@$(call build,$(BUILD),-DPART_TESTS=ON)
	@cd $(BUILD) && $(CTEST)
	@sed -n 's/^SKIPPED /Skipped: /p' $(BUILD)/Testing/Temporary/LastTest.log

test-embree4:
	@scripts/setup build test
	@prefix=$$(scripts/conda-env embree4 embree=4.4.1) && \
	  $(call configure,$(BUILD)/embree4,-DPART_TESTS=ON -DEMBREE_ROOT=$$prefix)
	@cmake --build $(BUILD)/embree4 --parallel $(JOBS) --target part-render test_materials test_light_transport
	@cd $(BUILD)/embree4 && $(CTEST) -R 'test_(materials|light_transport|render|builtin_scenes)$$'

sanitize:
	@scripts/setup build test
	@$(call build,$(BUILD)/sanitize,-DPART_TESTS=ON -DPART_SANITIZE=ON)
	@cd $(BUILD)/sanitize && $(CTEST)

fuzz:
	@scripts/setup build fuzz
	@$(call build,$(BUILD)/fuzz,-DCMAKE_C_COMPILER=clang -DPART_FUZZ=ON -DPART_SANITIZE=ON)
	@scripts/fuzz $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

lint:
	@scripts/setup build test lint
	@$(call configure,$(BUILD),-DPART_TESTS=ON)
	@scripts/lint $(BUILD)

format:
	@scripts/setup lint
	@scripts/lint --fix

bench:
	@scripts/setup build test
	@$(call build,$(BUILD),-DPART_TESTS=ON)
	@python3 bench/overhead.py $(BUILD)
	@python3 bench/analyze.py $(BUILD)

bench-batch:
	@scripts/setup build test
	@$(call configure,$(BUILD),-DPART_TESTS=ON)
	@cmake --build $(BUILD) --parallel $(JOBS) --target bench-batch
	@$(BUILD)/bench-batch $(BENCH_FLAGS)

bench-captures:
	@scripts/setup build test
	@$(call build,$(BUILD))
	@python3 bench/captures.py $(BUILD) $(CAPTURES)

bench-cluster:
	@scripts/setup build test
	@$(call build,$(BUILD),-DPART_TESTS=ON)
	@python3 bench/cluster.py $(BUILD) $(BENCH_FLAGS)

bench-cluster-scale:
	@scripts/setup build scale
	@python3 bench/cluster_scale.py --chart docs/images/cluster-scale.svg $(BENCH_FLAGS)

bench-daemon:
	@scripts/setup build test
	@$(call build,$(BUILD),-DPART_TESTS=ON)
	@python3 bench/daemon.py $(BUILD) $(BENCH_FLAGS)

bench-hooks:
	@scripts/setup build test
	@$(call build,$(BUILD),-DPART_TESTS=ON)
	@python3 bench/hooks.py $(BUILD)

bench-learn:
	@scripts/setup build test
	@$(call configure,$(BUILD),-DPART_TESTS=ON)
	@cmake --build $(BUILD) --parallel $(JOBS) --target bench-kernels bench-ppo
	@prefix=$$(scripts/conda-env peers pytorch-cpu stable-baselines3=2.7.1 gymnasium=1.2.3 scipy matplotlib-base) && \
	  "$$prefix/bin/python" bench/learn.py $(BUILD) $(BENCH_FLAGS)

bench-ration:
	@scripts/setup build test
	@$(call configure,$(BUILD),-DPART_TESTS=ON)
	@cmake --build $(BUILD) --parallel $(JOBS) --target bench-ration
	@$(BUILD)/bench-ration

bench-render:
	@test -n "$(SCENES)" || { echo 'Name LuxCore scenes: make bench-render SCENES="a.cfg b.cfg"' >&2; exit 2; }
	@scripts/setup build bench
	@$(call build,$(BUILD))
	@python3 bench/render.py $(BUILD) $(SCENES)

clean:
	rm -rf $(BUILD)
