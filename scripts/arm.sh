#!/bin/bash
# Cross-compiles for aarch64 Linux. Under qemu it runs the kernels' tests and `check`, and tracks beside FOVEATE.
#
#   scripts/arm.sh FOVEATE SEQUENCE
#
# SEQUENCE is a folder of OTB. It needs qemu-user, and what manylinux.sh needs.
set -euo pipefail
foveate=$(realpath "$1") sequence=$(realpath "$2")
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
on_arm() { scripts/manylinux.sh aarch64 cargo "$1" --quiet --release --locked "${@:2}"; }

# With the program's features, the tests share its build of Burn.
on_arm test --package foveate --package foveate-kernels --lib
on_arm run -- check --device cpu
job=(track builtin "$sequence" --end 50 --device cpu)
"$foveate" "${job[@]}" --out "$work/x86.txt"
on_arm run -- "${job[@]}" --out "$work/arm.txt"
paste -d, "$work/x86.txt" "$work/arm.txt" | awk -F, '
    { for (cell = 1; cell <= 4; cell++) { gap = ($cell - $(cell + 4)) ^ 2; if (gap > worst) worst = gap } }
    END { printf "Over %d frames, the boxes differ by at most %.2f pixels.\n", NR, sqrt(worst); exit worst > 1 }'
