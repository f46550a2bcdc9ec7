#!/bin/sh
# make study: study.sh SMX STUDY [OPTIONS...]. With ACCEPT=1 it also puts the results in the docs.
set -eu
smx=$1
study=$2
shift 2
out=build/$study-results
page=docs/scheduling.md
# shellcheck disable=SC2016
first='<!-- `make study ACCEPT=1` writes from here -->'
last='<!-- to here -->'

if [ -n "${ACCEPT:-}" ] && { [ "$study" != study ] || [ $# -gt 0 ] || ! grep -qxF "$first" $page; }; then
  echo "error: ACCEPT=1 needs the whole study, with no STUDY or ARGS, and this line in $page: $first" >&2
  exit 1
fi
sweep() { "$smx" sweep "kernels/study/$study.toml" --out "$out" "$@"; }
[ -n "${ACCEPT:-}" ] || { sweep "$@"; exit; }

# The second and third comparison use the points of the first.
sweep
cp "$out/chart.svg" docs/study.svg
{
  cat "$out/summary.md"
  echo
  sweep --only mrp --baseline mrpb
} >"$out/tables.md"
sweep >/dev/null
awk -v first="$first" -v last="$last" -v tables="$out/tables.md" '
  $0 == last { inside = 0 }
  !inside { print }
  $0 == first { inside = 1; while ((getline line <tables) > 0) print line }
  END { exit inside }' $page >"$out/page.md"
cp "$out/page.md" $page
