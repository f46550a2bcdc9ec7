#!/bin/sh
# Fuzzes one reader under ASan and UBSan. Usage: run.sh ptx|assembly|settings [SECONDS]
# Needs clang and its runtime libraries. The corpus, and any input that fails, are kept in the build.
set -eu
cd "$(dirname "$0")/../.."
reader=${1:?name a reader: ptx, assembly or settings}
case $reader in
  ptx) seeds=tests/fuzz/seeds ;;
  assembly) seeds=kernels ;;
  settings) seeds=arch/presets ;;
  *) echo "there is no reader '$reader': name ptx, assembly or settings" >&2 && exit 2 ;;
esac

build=build/fuzz
cmake -S . -B $build -G Ninja -DSMX_FUZZ=ON -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=Fuzz \
  -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS \
    -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
cmake --build $build --target "fuzz_$reader"
mkdir -p "$build/$reader"
exec "$build/bin/fuzz_$reader" -max_total_time="${2:-600}" -max_len=8192 -timeout=60 \
  -artifact_prefix="$build/" "$build/$reader" $seeds
