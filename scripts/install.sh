#!/bin/bash
# Installs foveate from this folder, its wheel, its git URL and its packages, and uses each elsewhere.
# Then it builds a crate outside the workspace.
#
#   scripts/install.sh
#
# It needs ffmpeg, curl and what wheels.sh needs. Set CARGO_TARGET_DIR to an earlier release build, or Burn is built afresh.
set -euo pipefail
repository=$(dirname "$(dirname "$(realpath "$0")")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$repository/target}

try() {
    cd "$work/$1"
    local koi=68,174,67,85 server
    bin/foveate train track --set train.episodes=64 --set eval.episodes=10 >/dev/null
    test -f runs/track/report.html
    bin/foveate sample >/dev/null
    bin/foveate track builtin sample.mp4 --box $koi --out boxes.txt >/dev/null
    test "$(wc -l <boxes.txt)" = 300
    ffmpeg -v error -i sample.mp4 -frames:v 1 first.png
    bin/foveate detect builtin first.png --example first.png:$koi --csv found.csv >/dev/null
    grep -q first.png found.csv
    exec 3< <(exec bin/foveate label sample.mp4) && server=$!
    curl --silent --fail --noproxy 127.0.0.1 --output page.html "$(grep -m 1 -o 'http://127[^ ]*/' <&3)"
    kill $server
    echo "install from $1: ok"
}

cargo install --quiet --locked --root "$work/path" --path "$repository"
try path
"$repository/scripts/wheels.sh" x86_64
python3 -m venv "$work/wheel"
"$work/wheel/bin/pip" install --quiet "$repository"/dist/foveate-*-manylinux_2_28_x86_64.whl
try wheel
# Without a setting of its own, cargo would take the build above for the clone's.
cargo install --quiet --locked --config profile.release.codegen-units=8 --root "$work/git" --git "file://$repository" foveate
try git

cargo package --quiet --manifest-path "$repository/Cargo.toml" --workspace --exclude foveate-python --locked --no-verify --target-dir "$work/target"
patches=()
for package in "$work"/target/package/*.crate; do
    tar -xzf "$package" -C "$work"
done
# The packages name each other by version, and no registry has them.
for name in env experiments kernels models; do
    patches+=(--config "patch.crates-io.foveate-$name.path='$(echo "$work/foveate-$name"-*)'")
done
cargo build --quiet --release --manifest-path "$work"/foveate-[0-9]*/Cargo.toml "${patches[@]}"
install -D "$CARGO_TARGET_DIR/release/foveate" "$work/packages/bin/foveate"
try packages

# A user's crate: the manual's dependencies, and the example as its program.
mkdir -p "$work/user/src"
ln -s "$repository" "$work/foveate"
cp "$repository/Cargo.lock" "$work/user"
cp "$repository/examples/own_optimizer.rs" "$work/user/src/main.rs"
{
    printf '[package]\nname = "user"\nedition = "2024"\n'
    sed -n '/^\[dependencies\]/,/^```/p' "$repository/docs/library.md" | grep -v '^```'
    sed -n '/^\[profile.release.package\]/,$p' "$repository/Cargo.toml"
} >"$work/user/Cargo.toml"
cargo build --quiet --release --manifest-path "$work/user/Cargo.toml"
"$repository/scripts/kill_and_resume.sh" "$work/git/bin/foveate" "$CARGO_TARGET_DIR/release/user"
