#!/bin/sh
# Installs those of Debian's packages that are missing: what the build needs, and any named here.
set -eu

missing=
for package in g++ make cmake ninja-build pkg-config verilator libsystemc-dev libcli11-dev \
  libfmt-dev libtomlplusplus-dev nlohmann-json3-dev libzstd-dev liblz4-dev zlib1g-dev \
  libgtest-dev libgmock-dev librapidcheck-dev libmpfr-dev "$@"; do
  # A program may have come from elsewhere, such as Verilator from conda-forge.
  command -v "$package" >/dev/null ||
    dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null | grep -qx installed ||
    missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
  echo "There is no apt-get here. If the build fails, install what Debian calls:$missing" >&2
  exit 0
fi
sudo=
if [ "$(id -u)" -ne 0 ]; then
  sudo=sudo
  if ! command -v sudo >/dev/null; then
    echo "error: there is no sudo. As root, run: apt-get install$missing" >&2
    exit 1
  fi
fi
echo "Installing$missing" >&2
$sudo apt-get update -q
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $missing
