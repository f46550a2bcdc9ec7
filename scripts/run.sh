#!/bin/sh
# make run and make wave: run.sh SMX [OPTIONS...], with the Makefile's variables.
set -euf
smx=$1
shift

program=$KERNEL
for candidate in "kernels/$KERNEL" "kernels/$KERNEL.s" "kernels/$KERNEL.cu"; do
  [ ! -f "$candidate" ] || program=$candidate
done
[ ! -f "$KERNEL" ] || program=$KERNEL

if [ "$KERNEL" = saxpy ] && [ -z "$ARGS" ]; then
  if "$smx" nvcc --version >/dev/null 2>&1; then
    ARGS=16384 # A second or two of co-simulation.
  else
    echo "Without nvcc, running the assembly SAXPY." >&2
    program=kernels/saxpy.s
  fi
fi
for setting in $SET; do set -- "$@" --set "$setting"; done
[ -z "$LAUNCH" ] || set -- "$@" --kernel "$LAUNCH"
[ -z "$SM" ] || set -- "$@" --sm "$SM"
[ -z "$CYCLES" ] || set -- "$@" --cycles "$CYCLES"
[ -z "$MARK" ] || set -- "$@" --mark "$MARK"

# shellcheck disable=SC2086
set -- "$smx" run --model "$MODEL" --gpu "$GPU" "$@" "$program" $ARGS
printf '%s\n' "$*" >&2
exec "$@"
