#!/bin/bash
# Builds stripped wheels for manylinux 2.28 into dist/. It needs maturin, and what manylinux.sh needs.
#
#   scripts/wheels.sh [x86_64] [aarch64]
set -euo pipefail
cd "$(dirname "$0")/.."
for processor in ${@:-x86_64 aarch64}; do
    scripts/manylinux.sh "$processor" bash -c \
        'maturin build --release --compatibility manylinux_2_28 --manifest-path python/Cargo.toml --out dist -- -C "linker=$LINKER"'
done
