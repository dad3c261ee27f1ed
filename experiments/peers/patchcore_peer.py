"""What a user would do instead of `foveate train photos` on one class: anomalib's PatchCore.

    python patchcore_peer.py FOLDER [CORESET_SHARE]        (needs anomalib; FOLDER has train/CLASS and test/)

Its default share of 0.1 would take hours on a CPU. At 0.01 the paper's AUROC is nearly the same, and a test is faster.
"""

import json
import sys
import time
from pathlib import Path

import torch
from anomalib.data.utils import read_image
from anomalib.models import Patchcore
from anomalib.models.components import KCenterGreedy
from sklearn.metrics import roc_auc_score


def update_distances(sampler: KCenterGreedy, cluster_center: int) -> None:
    """The distances that anomalib computes, from one product and without a copy of all features."""
    if sampler.min_distances is None:
        sampler.squares = sampler.features.square().sum(1)
        sampler.min_distances = torch.full((len(sampler.features), 1), torch.inf)
    squares = sampler.squares - 2 * (sampler.features @ sampler.features[cluster_center])
    distances = (squares + sampler.squares[cluster_center]).clamp(min=0).sqrt()
    sampler.min_distances = torch.minimum(sampler.min_distances, distances[:, None])


@torch.no_grad()
def measure(root: Path, share: float) -> dict[str, float]:
    train, test = (sorted((root / split).glob("*/*")) for split in ("train", "test"))
    patchcore = Patchcore(backbone="resnet18.a1_in1k", coreset_sampling_ratio=share)
    model, transform = patchcore.model, patchcore.pre_processor.transform

    def load(file: Path) -> torch.Tensor:
        return transform(read_image(file, as_tensor=True))[None]

    model.train()
    for file in train:
        model(load(file))
    model.subsample_embedding(share)
    model.eval()
    start = time.perf_counter()
    scores = [float(model(load(file)).pred_score) for file in test]
    ms_per_image = 1e3 * (time.perf_counter() - start) / len(test)
    is_defect = [file.parent.name != train[0].parent.name for file in test]
    return {"auroc": roc_auc_score(is_defect, scores), "ms_per_image": ms_per_image}


KCenterGreedy.update_distances = update_distances
torch.manual_seed(0)
print(json.dumps(measure(Path(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) > 2 else 0.01)))
