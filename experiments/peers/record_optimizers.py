"""Records PyTorch's optimizers, as a witness for foveate's.

python experiments/peers/record_optimizers.py > tests/fixtures/pytorch-optimizers.json
"""

import json
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, optim

LR = 0.01
RULES: dict[str, Callable[..., optim.Optimizer]] = {
    "gd": optim.SGD,
    "sgd": optim.SGD,
    "momentum": partial(optim.SGD, momentum=0.9),
    "nesterov": partial(optim.SGD, momentum=0.9, nesterov=True),
    "adagrad": optim.Adagrad,
    "rmsprop": optim.RMSprop,
    "adam": optim.Adam,
    "adamw": optim.AdamW,
}


def descend(rule: str, options: dict[str, float], start: Tensor, gradients: Tensor) -> list[float]:
    params = start.clone().requires_grad_()
    optimizer = RULES[rule]([params], lr=LR, **options)
    for gradient in gradients:
        params.grad = gradient.clone()
        optimizer.step()
    return params.tolist()


if __name__ == "__main__":
    torch.manual_seed(0)
    scales = torch.tensor([0, 1e-8, 1e-6, 1e-4, 1e-2, 1, 1e3])
    start, gradients = torch.randn(len(scales)), torch.randn(40, len(scales)) * scales
    variants: list[dict[str, float]] = [{}, {"weight_decay": 0.1}]
    runs = [
        {"rule": rule, "options": {"lr": LR} | options, "result": descend(rule, options, start, gradients)}
        for rule in RULES
        for options in variants
    ]
    record = {"torch": torch.__version__, "params": start.tolist(), "gradients": gradients.tolist(), "runs": runs}
    print(json.dumps(record))
