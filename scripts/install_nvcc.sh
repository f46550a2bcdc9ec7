#!/bin/sh
# If smx finds no nvcc and there is a conda client, puts conda-forge's where smx looks for it.
# Usage: install_nvcc.sh SMX. Going without is not an error.
set -eu
smx=$1
"$smx" nvcc --version >/dev/null 2>&1 && exit 0

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/smx/cuda
for client in micromamba mamba conda; do
  command -v $client >/dev/null || continue
  echo "Installing NVIDIA's nvcc from conda-forge into $prefix, under NVIDIA's licence" >&2
  $client create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    cuda-version=13.0 cuda-nvcc-impl cuda-cudart-dev cuda-driver-dev >&2 && break
done
"$smx" nvcc --version 2>&1 >/dev/null | sed 's/^smx: error: /note: /' >&2
