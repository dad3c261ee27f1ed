"""Times ONNX Runtime's forward pass of the encoder that `foveate bench encoder:N` times, with the same weights.

python onnx_peer.py BATCH...
"""

import io
import json
import os
import sys
import warnings
from collections.abc import Callable

import onnxruntime
import timm
import torch
from torch_peer import median_ms


def forward_pass(batch: int) -> Callable[[], object]:
    model = timm.create_model("mobilenetv3_large_100.ra_in1k", pretrained=True, num_classes=0).eval()
    images = torch.rand(batch, 3, 224, 224)
    graph = io.BytesIO()
    # The newer exporter needs a further package, and gives the same operations.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(model, (images,), graph, input_names=["images"], dynamo=False)  # type: ignore[arg-type]
    options = onnxruntime.SessionOptions()
    # By default it counts two virtual cores as one.
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(graph.getvalue(), options, ["CPUExecutionProvider"])
    inputs = {"images": images.numpy()}
    torch.testing.assert_close(torch.from_numpy(session.run(None, inputs)[0]), model(images), rtol=0, atol=1e-3)
    return lambda: session.run(None, inputs)


if __name__ == "__main__":
    for batch in map(int, sys.argv[1:]):
        ms = median_ms(forward_pass(batch), lambda: None)
        print(json.dumps({"peer": "onnxruntime", "workload": "encoder", "batch": batch, "ms_per_update": round(ms, 3)}))
