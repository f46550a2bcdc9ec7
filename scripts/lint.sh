#!/bin/sh
# The C++ half of make lint: clang-format and clang-tidy. Usage: lint.sh BUILD_FOLDER
set -eu

sources() {
  pattern=$1
  find arch toolchain sc_models cpp_tb runtime cli kernels tests -name "$pattern" -print0
}

# stencil.cu stays byte for byte the program that kernels/peer_times was measured on.
{ sources '*.h' && sources '*.cpp' && sources '*.cu'; } | grep -zvx kernels/stencil.cu |
  xargs -0 clang-format --dry-run --Werror

# Each file's findings are printed together, and only if it has some.
# shellcheck disable=SC2016
sources '*.cpp' | xargs -0 -n 1 -P "$(nproc)" sh -c \
  'findings=$(clang-tidy --quiet -p "$0" "$1" 2>&1) || { printf "%s\n" "$findings"; exit 1; }' "$1"
