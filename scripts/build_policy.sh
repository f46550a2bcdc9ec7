#!/usr/bin/env bash
# Compiles a user's scheduling policy into the cache folder, unless it is there, and prints the
# library's path. Usage: build_policy.sh FILE.cpp
set -euo pipefail

source=$(realpath -- "$1")
root=$(realpath "$(dirname "$0")/..")
compile=(g++ -std=c++20 -O2 -g -Wall -fPIC -fvisibility=hidden -D_GLIBCXX_ASSERTIONS)

cache=${XDG_CACHE_HOME:-}
[[ $cache == /* ]] || cache=$HOME/.cache
mkdir -p "$cache/smx/policies"
work=$(mktemp -d "$cache/smx/policies/draft.XXXXXX")
trap 'rm -rf "$work"' EXIT

# The preprocessed text is the key, so that a change to any header counts.
"${compile[@]}" -E -fno-working-directory -I"$root" "$source" -o "$work/policy.ii"
key=$({ echo "${compile[*]}" && g++ --version && cat "$work/policy.ii"; } | sha256sum | cut -c 1-24)
library=$cache/smx/policies/$key.so
exec 9>"$library.lock"
flock 9
if [ ! -f "$library" ]; then
  "${compile[@]}" -shared -Wl,--no-undefined "$work/policy.ii" -o "$work/policy.so" >&2
  mv "$work/policy.so" "$library"
fi
# A sweep watches the files that went into it, but for the system's headers.
if [ ! -f "$library.sources" ]; then
  LC_ALL=C sed -n 's/^# 1 "\(\/.*\)"\( 1\)\?$/\1/p' "$work/policy.ii" | LC_ALL=C sed 's/\\\(.\)/\1/g' >"$work/sources"
  mv "$work/sources" "$library.sources"
fi
echo "$library"
