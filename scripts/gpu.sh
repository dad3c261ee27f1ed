#!/bin/bash
# Runs every GPU check and benchmark from a built binary. It needs no Rust and no network.
#
#   scripts/gpu.sh FOVEATE OUT [DATA]
#
# Each step's output goes to OUT. With DATA it also trains MNIST, and with PyTorch it times the peers.
set -u
foveate=$(realpath "$1") out=$(realpath -m "$2") data=${3:+$(realpath "$3")}
scripts=$(dirname "$(realpath "$0")")
device=${DEVICE:-wgpu}
mkdir -p "$out" && cd "$out" || exit 2
failed=0

step() {
    local name=$1
    shift
    echo "== $name"
    "$@" 2>"$name.log" | tee "$name.txt"
    if [ "${PIPESTATUS[0]}" != 0 ]; then
        echo "FAILED: $(tail -1 "$name.log")"
        failed=1
    fi
}
gpu() { "$foveate" --device "$device" "$@"; }

# An empty cache folder makes the first timing cold, and the second warm.
export XDG_CACHE_HOME=$out/cache __GL_SHADER_DISK_CACHE_PATH=$out/cache
mkdir -p cache
step devices "$foveate" devices
step cold gpu bench track:128
step warm gpu bench track:128
step check gpu check
for rule in gd sgd momentum nesterov adagrad rmsprop adam adamw muon; do
    step "compare-$rule" gpu compare "$rule" --steps 30 --out "compare-$rule"
done
step bench gpu bench track:8 track:128 track:1024 track:1280 digits:128 digits:1280 dqn:32
step bench-plain gpu bench track:128 digits:128 --set model.kernels=plain
step train gpu train track --out track
step eval-on-cpu "$foveate" eval track --device cpu
step resume-on-cpu "$foveate" resume track --device cpu --set train.episodes=16160
step video gpu train track-video --out video --set train.episodes=800 --set eval.episodes=50
square=$scripts/../tests/fixtures/data/video
step real-video gpu train track-builtin --out real-video --set env.videos="$square" --set train.teacher= --set train.episodes=400
step track gpu track builtin "$square" --out boxes.txt
step ppo gpu train ppo-retina --out ppo --set train.steps=10000 --set eval.episodes=16
if [ -n "$data" ]; then
    step mnist gpu train mnist --data "$data" --out mnist
else
    echo "== mnist: skipped, since no DATA was given"
fi
if python3 -c 'import sys, torch; sys.exit(not torch.cuda.is_available())' 2>/dev/null; then
    step peers python3 "$scripts/against_peers.py" "$foveate" gpu --rounds 3 track:128 track:1024 digits:128 dqn:32
else
    echo "== peers: skipped, since there is no PyTorch with CUDA"
fi
exit $failed
