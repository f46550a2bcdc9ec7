#!/bin/sh
# All of make lint but the RTL: clang-format, tsc and clang-tidy. Usage: lint.sh BUILD_FOLDER
set -eu
build=$1

sources() {
  find "$PWD/arch" "$PWD/toolchain" "$PWD/sc_models" "$PWD/cpp_tb" "$PWD/runtime" "$PWD/cli" \
    "$PWD/kernels" "$PWD/examples" "$PWD/tests" -name "$1"
}

# stencil.cu stays byte for byte the program that kernels/peer_times was measured on.
{ sources '*.h' && sources '*.cpp' && sources '*.cu' && sources '*.js'; } |
  grep -v /kernels/stencil.cu | xargs -d '\n' clang-format --dry-run --Werror

tsc --noEmit --allowJs --checkJs --strict --target es2021 --lib es2021,dom,dom.iterable \
  runtime/profiler/web/*.js

# clang-tidy takes files as the compiler does: a folder's together, and the rest one by one.
folders=$(sed -n 's|^ *"file": "\(.*/Unity/.*\)".*|\1|p' "$build/compile_commands.json")
joined=$(echo "$folders" | xargs -d '\n' sed -n 's/^#include "\(.*\)"/\1/p')

# Each one's findings are printed together, and only if it has some.
# shellcheck disable=SC2016
{ echo "$folders" && sources '*.cpp' | grep -vxF "$joined"; } |
  xargs -d '\n' -n 1 -P "$(nproc)" sh -c 'findings=$(clang-tidy --quiet --config-file=.clang-tidy \
    -p "$0" "$1" 2>&1) || { printf "%s\n" "$findings"; exit 1; }' "$build"
