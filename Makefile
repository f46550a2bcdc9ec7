# The short front door to the CMake build. `make help` lists the targets.

KERNEL = saxpy
MODEL = cosim
GPU = k40
ARGS =
SET =
LAUNCH =
SM =
CYCLES =
MARK =
UNIT =
ROWS =
ACCEPT =
ONLY =
STUDY = study
MODELS = func sc rtl cosim
CMAKE_ARGS =
export KERNEL MODEL GPU ARGS SET UNIT ROWS LAUNCH SM CYCLES MARK

# Verilator finds its own files, and an old value of this would mislead it.
unexport VERILATOR_ROOT

SMX = build/bin/smx
JOBS = $(shell nproc)
BUILD = cmake --build build --parallel $(JOBS) --target

# The RTL takes minutes to compile, so it is built only for the models that use it.
rtl_for = $(if $(filter rtl cosim,$(1)),smx_rtl)

.PHONY: all run test wave tb mutate formal synth lint bench study timing validate silicon exhaustive soak coverage help clean packages configure tests-on nvcc
.NOTPARALLEL:
.SILENT:

all: configure ## Build smx, as build/bin/smx
	$(BUILD) smx smx_rtl

run: packages nvcc ## Install what is missing, build, and run KERNEL on MODEL
	$(BUILD) smx $(call rtl_for,$(MODEL))
	scripts/run.sh $(SMX)

wave: PACKAGES = gtkwave
wave: packages nvcc ## The same with a waveform of one SM, then open GTKWave on it
	$(BUILD) smx
	scripts/run.sh $(SMX) --wave build/wave.fst
	if [ -n "$$DISPLAY$$WAYLAND_DISPLAY" ]; then gtkwave build/wave.fst build/wave.gtkw; \
	else echo "There is no display. On one, run: gtkwave build/wave.fst build/wave.gtkw"; fi

test: PACKAGES = chromium gtkwave libhwloc15 libmunge2 libnuma1
test: packages tests-on nvcc ## Install what is missing, build, and run the tests
	scripts/unpack_slurm.sh build/slurm
	$(BUILD) all
	ctest --test-dir build --parallel $(JOBS) --output-on-failure --no-tests=error

tb: packages tests-on ## Run the bench of one RTL unit, UNIT; with WAVE=1, SEED=, SEEDS= or CASE=
	$(BUILD) smx_tb
	scripts/tb.sh build "$$UNIT"

mutate: packages tests-on ## Plant MUTANTS faults in the RTL, or ONLY those named, and see that the tests fail
	$(BUILD) smx_tb smx_faults
	scripts/mutate.sh build $(ONLY)

formal: packages configure ## Prove properties of the RTL with Yosys, or those of one UNIT
	$(BUILD) smx_generated smx_sfu_tables
	scripts/formal.sh "$$UNIT"

synth: packages configure ## Synthesize the SM with Yosys, or one UNIT, and give the sizes
	$(BUILD) smx_generated smx_sfu_tables
	scripts/synth.sh "$$UNIT"

lint: PACKAGES = clang-format clang-tidy node-typescript
lint: packages tests-on ## Check the format of all code, and lint the C++, the RTL and the JavaScript
	$(BUILD) all smx_bench smx_lint_rtl
	scripts/lint.sh build

bench: packages nvcc ## Time five workloads on MODELS against GPGPU-Sim, then every feature, or ONLY those named
	$(SMX) nvcc --version >/dev/null
	$(BUILD) smx_bench smx_kernels smx_bench_programs smx_rtl
	$(if $(ONLY),,build/bin/smx_bench $(SMX) build/kernels kernels workloads $(MODELS))
	build/bin/smx_bench $(SMX) build/kernels kernels features $(ONLY)

study: packages nvcc ## Run the study set under every scheduling policy; STUDY=quick is smaller
	$(SMX) nvcc --version >/dev/null
	ACCEPT=$(ACCEPT) scripts/study.sh $(SMX) $(STUDY) $(ARGS)

timing: configure ## Check the model's cycles against published measurements of Kepler
	$(BUILD) smx
	$(SMX) nvcc --version >/dev/null
	$(BUILD) smx_timing smx_timing_programs
	build/bin/smx_timing $(SMX) build/kernels/timing kernels/timing/rows.toml docs/timing.md \
	  $(if $(ACCEPT),--accept) $${ROWS:+--only $$ROWS} $${SET:+--set $$SET}

validate: MODELS = func sc rtl
validate: timing ## The same, and the results of MODELS against each other, PTX and a real GPU
	$(BUILD) smx_compare_records smx_conformance smx_kernels $(call rtl_for,$(MODELS))
	scripts/validate.sh build kernels $(MODELS)

silicon: ## Record a real GPU's results; needs only nvcc and an NVIDIA GPU
	scripts/silicon.sh kernels $(ONLY)

exhaustive: packages tests-on ## Check the arithmetic at length against MPFR, in 25 CPU minutes
	$(BUILD) arithmetic_exhaustive
	echo FFMA DFMA RCP RSQ SQRT LG2 EX2 SIN COS | xargs -n 1 -P $(JOBS) build/tests/bin/arithmetic_exhaustive 1

soak: packages tests-on ## Run 5,000 random PTX programs, and 100 million random instructions in lock-step
	$(BUILD) smx_soak smx_rtl smx_test_rtl
	build/tests/bin/smx_soak ptx 5000 "$${SEED:-1}"
	build/tests/bin/smx_soak sm 100000000 "$${SEED:-1}"

coverage: packages tests-on ## Measure the tests' coverage of the RTL's lines, and of functional points
	$(BUILD) smx_soak sm_test smx_test_rtl
	scripts/coverage.sh build

clean: ## Remove the build folder
	rm -rf build

help: ## Show this list
	sed -n 's/^\([a-z]*\):.*## /\1:/p' Makefile | awk -F : '{ printf "  make %-10s %s\n", $$1, $$2 }'
	echo
	echo "  KERNEL=saxpy   A name in kernels/, or the path of a .cu file, .s file or executable"
	echo "  MODEL=cosim    func, sc, rtl or cosim"
	echo "  GPU=k40        A preset, or FILE.toml"
	echo "  ARGS=          The program's arguments"
	echo "  SET=           Settings, as in SET='sm.count=1 scheduler.policy=lrr'"
	echo "  LAUNCH=        For make wave: a kernel's name, or a launch's number"
	echo "  SM= CYCLES= MARK=  For make wave, as in SM=3 CYCLES=4000:4500 MARK=4100"
	echo "  MODELS=        Some of: func sc rtl cosim"
	echo "  SEED=          The first seed of make soak"
	echo "  CMAKE_ARGS=    As in CMAKE_ARGS=-DSMX_WERROR=ON"

packages:
	scripts/install_packages.sh $(PACKAGES)

# The first build leaves the tests out, and so needs none of their libraries.
configure:
	if [ ! -f build/build.ninja ]; then cmake -S . -B build -G Ninja -DSMX_TESTS=OFF; fi
	$(if $(CMAKE_ARGS),cmake -S . -B build $(CMAKE_ARGS))

tests-on: configure
	grep -qx SMX_TESTS:BOOL=ON build/CMakeCache.txt || cmake -S . -B build -DSMX_TESTS=ON

nvcc: configure
	$(BUILD) smx
	scripts/install_nvcc.sh $(SMX)
