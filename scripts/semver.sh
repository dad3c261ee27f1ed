#!/bin/bash
# Holds each crate's public API against that of the last release, with cargo-semver-checks.
#
#   scripts/semver.sh [WORK]
#
# WORK keeps the release's API between runs. The check of the present code shares CARGO_TARGET_DIR with clippy.
set -euo pipefail
cd "$(dirname "$0")/.."
release=f7f746f
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
work=$(realpath -m "${1:-$target/semver}")
mkdir -p "$work"

# Only rustdoc gets RUSTC_BOOTSTRAP. Build scripts watch it, and would have Burn checked again.
cat >"$work/rustdoc" <<'WRAPPER'
#!/bin/sh
RUSTC_BOOTSTRAP=1 exec rustdoc -Z unstable-options --output-format json --document-private-items --cap-lints allow "$@"
WRAPPER
chmod +x "$work/rustdoc"

describe() {
    local source=$1 out=$2
    rm -f "$target"/doc/foveate*.json
    RUSTDOC=$work/rustdoc cargo doc --quiet --locked --no-deps --lib --manifest-path "$source/Cargo.toml" --target-dir "$target"
    mkdir -p "$out"
    mv "$target"/doc/foveate*.json "$out"
}

if [ ! -f "$work/$release/foveate.json" ]; then
    mkdir -p "$work/source-$release"
    git archive "$release" | tar -x -C "$work/source-$release"
    describe "$work/source-$release" "$work/$release"
fi
describe . "$work/present"
for crate in foveate foveate_env foveate_models foveate_experiments; do
    cargo semver-checks --release-type minor \
        --baseline-rustdoc "$work/$release/$crate.json" --current-rustdoc "$work/present/$crate.json"
done
