#!/bin/bash
# Checks on Linux what can be checked of the builds for macOS and Windows.
#
#   scripts/platforms.sh [WORK]
#
# WORK keeps the standard library for Windows, which micromamba installs, and the build.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(realpath -m "${1:-target/platforms}")

# On macOS, the SPIR-V compiler's build needs the Vulkan SDK.
features=$(cargo tree --locked --target aarch64-apple-darwin --edges features --invert cubecl-wgpu)
if grep spirv <<<"$features"; then
    echo "error: the macOS build has SPIR-V" && exit 1
fi
echo "macOS: no SPIR-V"

windows=x86_64-pc-windows-msvc
if [ ! -d "$work/std" ]; then
    version=$(rustc --version | cut -d' ' -f2)
    micromamba create --yes --quiet --no-deps --prefix "$work/std" --channel conda-forge "rust-std-$windows=$version"
fi
# With `--target`, these flags reach only the code for that target. The other crates need a C cross compiler.
CARGO_ENCODED_RUSTFLAGS=--sysroot=$work/std cargo check --quiet --locked --package foveate-models \
    --target $windows --target-dir "$work/target"
echo "Windows: foveate-models compiles"
