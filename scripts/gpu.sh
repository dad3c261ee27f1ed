#!/bin/bash
# Runs every GPU check and benchmark from a built binary, and ends with the table of docs/performance.md.
# It needs Python, but no Rust and no network.
#
#   scripts/gpu.sh FOVEATE OUT [DATA]
#
# Each step's output goes to OUT. The presets for digits need DATA, and the peers need PyTorch with CUDA and timm.
# ROUNDS is how often the contenders take turns.
set -u
foveate=$(realpath "$1") out=$(realpath -m "$2")
[ -n "${3:-}" ] && FOVEATE_DATA=$(realpath "$3") && export FOVEATE_DATA
scripts=$(dirname "$(realpath "$0")")
mkdir -p "$out" && cd "$out" || exit 2
ln -sfn "$scripts/../tests/fixtures/data" fixtures
rm -f failed

step() {
    local name=$1
    shift
    if "$@" >"$name.txt" 2>"$name.log"; then
        echo "ok: $name, after $SECONDS s"
    else
        echo "FAILED: $name: $(tail -1 "$name.log")" | tee -a failed
    fi
}
gpu() { "$foveate" --device wgpu "$@"; }

optimizers() {
    for rule in "$@"; do
        step "compare-$rule" gpu compare "$rule" --steps 30 --seeds 1 --out "compare-$rule"
    done
}
trackers() {
    step train gpu train track --out track
    step eval-on-cpu "$foveate" eval track --device cpu
    step resume-on-cpu "$foveate" resume track --device cpu --set train.episodes=16160
    step track gpu track builtin fixtures/video --out boxes.txt
    step ppo gpu train ppo-retina --out ppo --set train.steps=10000 --set eval.episodes=16
}
# Without a hub, the encoder has timm's initial weights. Its speed is the same.
random_encoder() {
    python3 -c 'import sys, timm, safetensors.torch as file
file.save_file(timm.create_model(sys.argv[1]).state_dict(), sys.argv[1] + ".safetensors")' "$1"
}

# An empty cache folder makes the first timing cold, and the second warm.
export XDG_CACHE_HOME=$out/cache __GL_SHADER_DISK_CACHE_PATH=$out/cache
mkdir -p cache
step devices "$foveate" devices
step cold gpu bench track:128
step warm gpu bench track:128

# Nothing is timed here, so these share the machine.
step check gpu check &
optimizers gd sgd momentum nesterov adagrad &
optimizers rmsprop adam adamw muon &
trackers &
encoder=mobilenetv3_large_100
random_encoder $encoder 2>/dev/null || echo "skipped: the encoder and photographs, since there is no timm"
wait

workloads=(track:128 track:1024 digits:128 dqn:32)
presets=(track track-digit track-video "track-builtin --set env.videos=fixtures/video" video:1 video:8)
presets+=(catch-ram ppo-retina catch-dqn forage-dqn "images --set env.folder=fixtures/images")
if [ -f $encoder.safetensors ]; then
    weights="--set model.encoder=$encoder.safetensors"
    workloads+=("encoder:64 $weights")
    presets+=("photos $weights --set env.folder=fixtures/images")
fi
if [ -n "${FOVEATE_DATA:-}" ]; then
    presets+=(track-noisy track-cluttered mnist mnist-pairs "svhn --set eval.validation=1 --set eval.episodes=1")
else
    echo "skipped: the presets for digits, since no DATA was given"
fi
step workloads python3 "$scripts/against_peers.py" "$foveate" gpu --rounds "${ROUNDS:-3}" "${workloads[@]}"
step presets python3 "$scripts/against_peers.py" "$foveate" gpu --rounds 1 "${presets[@]}"

cat devices.txt cold.txt warm.txt check.txt train.txt
echo && cat workloads.txt && echo && cat presets.txt
[ ! -e failed ]
