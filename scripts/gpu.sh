#!/bin/bash
# Checks and times foveate on a borrowed GPU machine, which needs a driver and Python, but no Rust and no network.
#
#   scripts/gpu.sh pack FOVEATE --mnist DIR --photos DIR --video DIR    Here: writes foveate-gpu.tar.xz.
#   foveate-gpu/scripts/gpu.sh run OUT [STAGE...]                       There, once that is unpacked.
#
# Each stage ends within LIMIT seconds. The stages are those of STAGES, which has the most telling first.
# Rows are printed as they come. OUT gets them again as summary.txt, and all else as details.tar.xz.
# SMALL=1 takes sizes that software Vulkan can manage.
set -uo pipefail
STAGES=(check speed jobs presets optimizers)
LIMIT=${LIMIT:-450}
scripts=$(dirname "$(realpath "$0")")
packed=$(dirname "$scripts")
foveate=$packed/foveate

stage_check() {
    step kernels gpu check
    step first-updates against_cpu follow
}

stage_speed() {
    local workloads=(track:128 digits:128 dqn:32 encoder:64 track:1024) rounds=3
    [ -n "${SMALL:-}" ] && workloads=(track:2 digits:2 dqn:2 encoder:1) rounds=1
    # Empty caches of kernels make the first start cold, and the second warm.
    for start in cold warm; do
        XDG_CACHE_HOME=$work/cache/first __GL_SHADER_DISK_CACHE_PATH=$work/cache \
            step "$start-start" gpu track pretrained "$packed/data/video" --end 2 --out "$start.txt" --json
    done
    step peers against_peers --rounds "$rounds" "${workloads[@]}"
}

stage_jobs() {
    step whole-jobs against_cpu whole ${SMALL:+--updates 2}
}

stage_presets() {
    # A preset asks for more test digits than are packed, though a benchmark uses none.
    local few="--set eval.episodes=1 --set eval.validation=1"
    local presets=("photos --set env.folder=$packed/data/photos" "mnist $few" ppo-retina video:1)
    presets+=(video:8 track catch-ram catch-dqn "mnist-pairs $few" track-digit track-video)
    [ -n "${SMALL:-}" ] && presets=("mnist:2 $few" "catch-dqn:2 --set dqn.start=8")
    step presets against_peers --rounds 1 "${presets[@]}"
}

stage_optimizers() {
    local rules=(adam muon adamw sgd momentum nesterov rmsprop adagrad gd) sizes=(--steps 30)
    [ -n "${SMALL:-}" ] && rules=(adam) sizes=(--steps 2 "${TINY_TRACKER[@]}")
    step train-on-gpu gpu train track --out track --set train.episodes=160 "${TINY_TRACKER[@]}"
    step resume-on-cpu "$foveate" resume track --device cpu --set train.episodes=320
    for rule in "${rules[@]}"; do
        step "compare-$rule" gpu compare "$rule" --seeds 1 --out "compare-$rule" "${sizes[@]}"
    done
}

TINY_TRACKER=(--set model.hidden_units=32 --set env.max_steps=4 --set eval.episodes=16 --set eval.validation=16)

# Runs a program for as long as the stage has left.
in_time() { timeout --kill-after 5 $((deadline > SECONDS ? deadline - SECONDS : 1)) "$@"; }
gpu() { in_time "$foveate" --device wgpu "$@"; }
against_peers() { in_time python3 "$scripts/against_peers.py" "$foveate" gpu "$@"; }
against_cpu() {
    in_time python3 "$scripts/against_cpu.py" "$foveate" "$@" --photos "$packed/data/photos" --video "$packed/data/video"
}
say() { echo "$@" | tee -a "$out/summary.txt"; }

step() {
    local name=$1 start=$SECONDS
    shift
    say $'\n'"## $name"
    if ((SECONDS >= deadline)); then
        say "SKIPPED: the stage has no time left" && status=1
    elif "$@" 2>"$name.log" | tee -a "$out/summary.txt"; then
        say "ok, in $((SECONDS - start)) s"
    elif ((SECONDS >= deadline)); then
        say "STOPPED: the stage has no time left" && status=1
    else
        say "FAILED: $(tail -n 3 "$name.log")" && status=1
    fi
}

has_gpu() { [[ $(timeout 20 "$foveate" devices --json 2>devices.log) == *'"kind":"gpu"'* ]]; }

# A container may have NVIDIA's driver where the loader does not look.
find_gpu() {
    has_gpu && return
    for driver in {/usr/local/nvidia/{share,etc},/etc,/usr/share}/vulkan/icd.d/nvidia*.json; do
        [ -f "$driver" ] || continue
        export VK_DRIVER_FILES=$driver
        LD_LIBRARY_PATH+=:/usr/local/nvidia/lib64:/usr/local/nvidia/lib
        has_gpu && return
    done
    return 1
}

run() {
    out=$(realpath -m "$1") work=$(mktemp -d) status=0
    shift
    (($#)) || set -- "${STAGES[@]}"
    for stage; do
        [[ " ${STAGES[*]} " == *" $stage "* ]] || usage "there is no stage $stage, but only: ${STAGES[*]}"
    done
    [ -x "$foveate" ] || usage "$foveate is missing: \`run\` is for the copy of this script that \`pack\` packs"
    mkdir -p "$out" "$work/cache" && cd "$work" || exit 2
    trap 'tar --exclude cache --exclude checkpoint -cJf "$out/details.tar.xz" -C "$work" . && rm -r "$work"' EXIT
    export LD_LIBRARY_PATH=$packed/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} FOVEATE_DATA=$packed/data
    local vendors=({/usr/local/nvidia/share,/etc,/usr/share}/glvnd/egl_vendor.d)
    __EGL_VENDOR_LIBRARY_DIRS=$(IFS=: && echo "${vendors[*]}") && export __EGL_VENDOR_LIBRARY_DIRS
    export HF_HUB_CACHE=$packed/hub HF_HUB_OFFLINE=1 PYTHONUNBUFFERED=1

    find_gpu || status=1
    say "$(timeout 20 "$foveate" devices 2>&1)"
    ((status)) && say "error: \`foveate devices\` lists no GPU, so there is nothing to measure" && exit 1
    say "The host has $(nproc) cores of$(grep -m 1 'model name' /proc/cpuinfo | cut -d : -f 2)."
    for stage; do
        say $'\n'"# Stage $stage"
        deadline=$((SECONDS + LIMIT))
        "stage_$stage"
    done
    exit $status
}

usage() {
    echo "error: $1" >&2
    exit 2
}

case ${1:-}:${2:+given} in
pack:given) exec python3 "$scripts/gpu_pack.py" "${@:2}" ;;
run:given) run "${@:2}" ;;
*) usage "expected \`pack FOVEATE ...\` or \`run OUT [STAGE...]\`" ;;
esac
