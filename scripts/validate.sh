#!/bin/sh
# make validate: compares the models' outputs with those recorded on a real GPU.
# Usage: validate.sh BIN_FOLDER KERNELS_FOLDER MODEL...
set -eu
# shellcheck source=scripts/records.sh
. "$(dirname "$0")/records.sh"

bin=$(cd "$1" && pwd)
compile() { "$bin/smx" nvcc "$@" </dev/null; }
enter_kernels "$2"
shift 2
[ $# -gt 0 ] || fail "name a model to validate"

say() { printf '%-14s %s\n' "$program" "$*"; }

# The first of the lines that identify a program in which the record differs from it.
changed_field() {
  for name in program arguments source_sha256 ptx_sha256; do
    if [ "$(field $name "$record")" != "$(field $name "$scratch/identity")" ]; then
      echo "${name%_sha256}"
      return
    fi
  done
}

set -f
matching=0 differing=0 stale=0 missing=0
while read -r program rule arguments; do
  record=records/$program.txt
  if [ ! -e "$record" ]; then
    say "no record"
    missing=$((missing + 1))
    continue
  fi
  [ "$(field format "$record")" = "$record_format" ] || fail "$record is not of format $record_format"
  if is_stand_in "$record" || [ -z "$(field gpu "$record")" ]; then fail "$record is not from a real GPU"; fi
  describe_program "$program" "$arguments" >"$scratch/identity"
  changed=$(changed_field)
  if [ -n "$changed" ]; then
    say "STALE: the $changed changed since it was recorded, with toolkit $(field toolkit "$record")"
    stale=$((stale + 1))
    continue
  fi

  build_program "$program"
  agrees=true
  for model; do
    # shellcheck disable=SC2086
    record_outputs "$bin/smx" run --model "$model" "$scratch/program" $arguments >"$scratch/outputs"
    verdict=$("$bin/smx_compare_records" "$rule" "$record" "$scratch/outputs") || agrees=false
    say "$model against $(field gpu "$record"): $verdict"
    [ "$status" -eq 0 ] || cat "$scratch/errors" >&2
  done
  if $agrees; then matching=$((matching + 1)); else differing=$((differing + 1)); fi
done <"$scratch/manifest"

echo "Programs: $matching match a real GPU, $differing differ, $stale stale, $missing without a record."
if [ $((stale + missing)) -gt 0 ]; then
  echo "A program with a stale record or none is NOT validated. Run 'make silicon' where there is a GPU."
fi
[ "$differing" -eq 0 ]
