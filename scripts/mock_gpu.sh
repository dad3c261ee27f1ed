#!/bin/bash
# Runs a command on tests/mock_gpu.c, which poses as a discrete card and lists its settings.
#
#   SKIP_KERNELS=1 scripts/mock_gpu.sh foveate bench --device wgpu mnist
set -euo pipefail
mock=${FOVEATE_CACHE:-$HOME/.cache/foveate}/mock-gpu
source=$(dirname "$(realpath "$0")")/../tests/mock_gpu.c

if [ ! -d "$mock/include/vulkan" ]; then
    micromamba create --yes --quiet --prefix "$mock" --channel conda-forge 'mesa-lavapipe>=26' libvulkan-loader vulkan-headers >&2
fi
if [ "$source" -nt "$mock/mock_gpu.so" ]; then
    cc -shared -fPIC -O2 -I "$mock/include" "$source" -o "$mock/mock_gpu.so"
    echo '{"file_format_version": "1.0.1", "ICD": {"api_version": "1.4.0", "library_path": "./mock_gpu.so"}}' >"$mock/mock_gpu.json"
fi
LAVAPIPE=$mock/lib/libvulkan_lvp.so LD_LIBRARY_PATH=$mock/lib VK_DRIVER_FILES=$mock/mock_gpu.json exec "$@"
