#!/bin/sh
# make silicon: runs each program of the manifest on a real GPU, and records its outputs.
# Usage: silicon.sh KERNELS_FOLDER. It needs nvcc (or $NVCC) and a GPU, and nothing else of smx.
set -eu
# shellcheck source=scripts/records.sh
. "$(dirname "$0")/records.sh"

nvcc=${NVCC:-nvcc}
command -v "$nvcc" >/dev/null || fail "make silicon needs NVIDIA's nvcc, and '$nvcc' is not a program"
compile() { "$nvcc" "$@" </dev/null; }
enter_kernels "$1"

compile -o "$scratch/describe_gpu" "$tools/describe_gpu.cu"
"$scratch/describe_gpu" >"$scratch/gpu" || fail "make silicon needs an NVIDIA GPU, and found none"
if is_stand_in "$scratch/gpu"; then fail "this nvcc builds for smx's own models, which are not silicon"; fi
printf 'toolkit %s\n' "$(compile --version | sed -n 's/.*release .*, V//p')" >>"$scratch/gpu"
if kernel_driver=$(head -n 1 /proc/driver/nvidia/version 2>/dev/null); then
  printf 'kernel_driver %s\n' "$kernel_driver" >>"$scratch/gpu"
fi

set -f
mkdir -p records
failures=0
while read -r program _ arguments; do
  build_program "$program" -code="sm_$(field capability "$scratch/gpu")"
  {
    describe_program "$program" "$arguments"
    cat "$scratch/gpu"
    # shellcheck disable=SC2086
    record_outputs "$scratch/program" $arguments
  } >"$scratch/record"
  if [ "$status" -eq 0 ] && [ -s "$scratch/copies" ]; then
    cp "$scratch/record" "records/$program.txt"
    echo "$program: recorded on $(field gpu "$scratch/gpu")"
  else
    cat "$scratch/stdout" "$scratch/errors" >&2
    echo "$program: NOT recorded: it failed on the GPU (status $status), or copied nothing back" >&2
    failures=$((failures + 1))
  fi
done <"$scratch/manifest"
[ "$failures" -eq 0 ]
