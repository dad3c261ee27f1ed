#!/bin/bash
# Kills a build of the example own_optimizer after its first checkpoint, and holds its resumed run to an unbroken one.
#
#   scripts/kill_and_resume.sh FOVEATE PROGRAM
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$2" "$work/unbroken"
"$2" "$work/broken" &
until [ -f "$work/broken/run/checkpoint/last.ckpt" ]; do
    kill -0 $! && sleep 0.05 || exit 1
done
kill -KILL $!
wait $! || true
test ! -e "$work/broken/run/result.json"
"$2" "$work/broken"
for run in broken unbroken; do
    "$1" export "$work/$run/run" --out "$work/$run.safetensors"
done
cmp "$work"/{broken,unbroken}.safetensors
cmp "$work"/{broken,unbroken}/run/metrics.jsonl
echo "killed and resumed bit for bit: ok"
