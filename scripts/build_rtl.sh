#!/usr/bin/env bash
# Turns the RTL into the plug-in that the models load, or lints it.
#
#   build_rtl.sh lint      GENERATED plain|trace [-GParameter=value...]
#   build_rtl.sh cached    GENERATED plain|trace [-GParameter=value...]   prints the plug-in's path
#   build_rtl.sh PLUGIN.so GENERATED plain|trace [-GParameter=value...]
#
# GENERATED is the folder with the generated packages. SMX_RTL names another copy of rtl/ to use.
# The absolute path of a user's policy, FILE.sv, may come before the parameters.
# SMX_KEEP_HEADER leaves the Verilated model's header in GENERATED.
set -euo pipefail
unset VERILATOR_ROOT MAKEFLAGS MAKELEVEL

target=$1 generated=$(realpath "$2") tracing=$3
shift 3
root=$(realpath "$(dirname "$0")/..")
rtl=$(realpath "${SMX_RTL:-$root/rtl}")
[[ $target != *.so ]] || target=$(realpath "$target")

# Verilator cannot take a path with a space, so it works among links.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
ln -s "$root"/{arch,cpp_tb,sc_models,scripts} .
ln -s "$rtl" rtl
ln -s "$generated" generated

mapfile -t units < <(sed 's|^|rtl/|' rtl/arithmetic/files.f rtl/files.f)
sources=(cpp_tb/plugin/sm_tb.vlt generated/{isa,sfu_table}_pkg.sv "${units[@]}" cpp_tb/plugin/sm_tb.sv)
if [[ ${1:-} == /*.sv ]]; then
  ln -s "$1" user_policy.sv
  sources+=(user_policy.sv)
  set -- -DUSER_POLICY "${@:2}"
fi

# Loops over lanes and warps stay loops, which keeps the C++ small and lets idle units cost nothing.
options=(--top-module sm_tb --unroll-count 8 --assert "$@")
if [ "$target" = lint ]; then
  verilator --lint-only -Wall "${options[@]}" "${sources[@]}"
  exit
fi

options+=(-O3 -fno-dfg -fno-localize --expand-limit 4 --x-assign fast --x-initial unique
  --timescale 1ps/1ps -Wno-fatal --output-split 40000)
optimise=-O2
# The x86 string instructions that g++ would use start too slowly for a copy of 128 bytes.
if [ "$(uname -m)" = x86_64 ]; then optimise+=" -mstringop-strategy=libcall"; fi
libraries=(-lfmt -pthread)
if [ "$tracing" = trace ]; then
  options+=(--trace --trace-structs --no-trace-params --trace-max-width 1024 --trace-max-array 16
    --output-split-ctrace 2000)
  optimise=-Og
fi

build() {
  # Without optimisation, reading the headers takes most of the time, so the files are joined.
  local apart=1
  [ "$optimise" != -O0 ] || apart=0
  verilator --cc --exe --Mdir . -o plugin.so "${options[@]}" "${sources[@]}" \
    cpp_tb/plugin/verilated_sm.cpp \
    -CFLAGS "-std=c++20 -fPIC -fvisibility=hidden" -LDFLAGS "-shared ${libraries[*]}"
  # conda-forge's Verilator would use its own compiler, which does not see the system's libraries.
  make -s -j "$(nproc)" -f Vsm_tb.mk VM_PARALLEL_BUILDS="$apart" CXX=g++ LINK=g++ AR=ar \
    OPT_FAST="$optimise" OPT_GLOBAL=-O1 OPT_SLOW=-O0 >/dev/null
  if [ -n "${SMX_KEEP_HEADER:-}" ]; then cp Vsm_tb.h generated/; fi
  cp plugin.so "$1.part"
  mv "$1.part" "$1"
}

optimise=${SMX_RTL_OPTIMISE:-$optimise}
if [ "$target" != cached ]; then
  build "$target"
  exit
fi

cache=${XDG_CACHE_HOME:-}
[[ $cache == /* ]] || cache=$HOME/.cache
mkdir -p "$cache/smx/rtl"
key=$({
  echo "${options[*]} $optimise"
  verilator --version
  g++ --version
  cat "${sources[@]}" scripts/build_rtl.sh cpp_tb/plugin/*.{h,cpp,svh} arch/*.{h,def} sc_models/sm_{interface,insides}.h
} | sha256sum | cut -c 1-24)
plugin=$cache/smx/rtl/$key.so
exec 9>"$plugin.lock"
flock 9
if [ ! -f "$plugin" ]; then
  echo "smx: building the RTL for this run ($tracing). It takes a minute or two, and is kept" >&2
  build "$plugin" >&2
fi
echo "$plugin"
