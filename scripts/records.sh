# What `make silicon` and `make validate` share, so that a GPU and a model are recorded alike.
# docs/validation.md gives the format. The caller defines `compile`, which runs its nvcc.
# shellcheck shell=sh

record_format=1
wrapped_calls=--wrap=cudaMemcpy,--wrap=cudaMemcpyFromSymbol

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# Enters the folder of programs, and sets $scratch, which holds the manifest without its comments.
enter_kernels() {
  tools=$(cd "$(dirname "$0")/../kernels/tools" && pwd)
  cd "$1" || exit
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  trap 'exit 130' INT TERM
  [ -r manifest ] || fail "$1 has no manifest"
  tr -d '\r' <manifest | awk '{ sub(/^\357\273\277/, ""); sub(/#.*/, "") } NF' >"$scratch/manifest"
  for source in *.cu; do
    cut -f 1 "$scratch/manifest" | cut -d ' ' -f 1 | grep -qxF "${source%.cu}" ||
      fail "$1/manifest has no row for $source"
  done
}

# field NAME FILE
field() { tr -d '\r' <"$2" | sed -n "s/^$1 //p"; }

is_stand_in() { field gpu "$1" | grep -q '^smx '; }

digest() { tr -d '\r' | sha256sum | cut -d ' ' -f 1; }

# describe_program PROGRAM ARGUMENTS: the lines that tell whether a record is of this very program.
describe_program() {
  compile -O2 -arch=compute_75 -ptx -o "$scratch/ptx" "$1.cu" >&2
  printf 'format %s\nprogram %s\narguments %s\n' "$record_format" "$1" "$2"
  printf 'source_sha256 %s\n' "$({
    cat "$1.cu"
    sed -n 's/^#include "\(.*\)".*/\1/p' "$1.cu" | while read -r header; do cat "$header"; done
  } | digest)"
  printf 'ptx_sha256 %s\n' "$(ptx_code <"$scratch/ptx" | digest)"
}

# Leaves out comments, blank lines, and the source lines that `smx nvcc` asks for.
ptx_code() { sed -e 's,//.*,,' -e '/^[[:space:]]*\.section/,$d' | grep -Ev '^[[:space:]]*(\.(loc|file)[[:space:]]|$)'; }

# build_program PROGRAM NVCC-ARGUMENTS...: into $scratch/program.
build_program() {
  source=$1.cu
  shift
  compile -O2 -arch=compute_75 "$@" -Xlinker "$wrapped_calls" -o "$scratch/program" "$source" \
    "$tools/log_copies.cpp" >&2
}

# record_outputs COMMAND...: its standard error goes to $scratch/errors.
record_outputs() {
  : >"$scratch/copies"
  status=0
  SMX_COPY_LOG=$scratch/copies "$@" >"$scratch/stdout" 2>"$scratch/errors" </dev/null || status=$?
  echo "status $status"
  awk '{ print "stdout " $0 }' "$scratch/stdout"
  cat "$scratch/copies"
  echo end
}
