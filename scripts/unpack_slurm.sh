#!/bin/sh
# Unpacks the parts of Debian's slurm-wlm into a folder, for the test of `smx sweep --slurm`.
# Installing them would start munged, enable three services and add two users. This changes nothing
# outside the folder, and needs no root. Usage: unpack_slurm.sh FOLDER. Going without is not an error.
set -eu
[ ! -d "$1" ] || exit 0
mkdir -p "$1.part/lists/partial"
cd "$1.part"
draft=$PWD

apt_here() { apt-get -qq -o APT::Sandbox::User="$(id -un)" "$@"; }
download() { apt_here "$@" download slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge; }
# The machine's lists of packages may be missing or old.
download_with_own_lists() {
  set -- -o Dir::State::Lists="$draft/lists" -o Dir::Cache="$draft"
  apt_here "$@" update && download "$@"
}

if command -v apt-get >/dev/null && { download 2>/dev/null || download_with_own_lists; }; then
  for package in *.deb; do dpkg-deb -x "$package" root; done
  mv root "${draft%.part}"
else
  echo "note: Debian's slurm-wlm could not be fetched, so the test of --slurm will be skipped" >&2
fi
rm -rf "$draft"
