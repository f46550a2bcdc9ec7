#!/bin/sh
# A step of the build: compile_program.sh SMX NVCC-ARGUMENTS... Does nothing where there is no nvcc.
set -eu
# shellcheck source=scripts/records.sh
. "$(dirname "$0")/records.sh"
smx=$1
shift
"$smx" nvcc --version >/dev/null 2>&1 || exit 0
exec "$smx" nvcc -O2 -Xlinker "$wrapped_calls" "$@"
