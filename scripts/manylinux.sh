#!/bin/bash
# Runs a command with conda-forge's C compiler for glibc 2.28, which micromamba installs once. It needs x86-64 Linux.
#
#   scripts/manylinux.sh x86_64|aarch64 COMMAND...
#
# For aarch64, cargo cross-compiles and runs programs under qemu. That needs `rustup target add aarch64-unknown-linux-gnu`.
set -euo pipefail
processor=$1
tools=${FOVEATE_CACHE:-$HOME/.cache/foveate}/manylinux-$processor
if [ ! -d "$tools" ]; then
    platform=linux-${processor#x86_}
    micromamba create --yes --quiet --prefix "$tools" --channel conda-forge "gcc_impl_$platform" "sysroot_$platform=2.28"
    # They would write this folder's path into each library that is linked.
    rm "$tools"/lib/gcc/*/*/specs
fi
triple=$processor-conda-linux-gnu
export LINKER=$tools/bin/$triple-gcc
export "CC_${processor}_unknown_linux_gnu=$LINKER" "AR_${processor}_unknown_linux_gnu=$tools/bin/$triple-ar"
# Naming a target or a linker for the host would build Burn anew.
if [ "$processor" = aarch64 ]; then
    libgcc=$(dirname "$("$LINKER" -print-file-name=libgcc_s.so.1)")
    export CARGO_BUILD_TARGET=aarch64-unknown-linux-gnu CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=$LINKER
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L $tools/$triple/sysroot -E LD_LIBRARY_PATH=$libgcc"
fi
exec "${@:2}"
