"""Records PyTorch's optimizers, and optax's where PyTorch has none, as a witness for foveate's.

python experiments/peers/record_optimizers.py > tests/fixtures/peer-optimizers.json
"""

import json
from collections.abc import Callable
from functools import partial

import jax.numpy as jnp
import optax
import torch
from torch import Tensor, optim

LR = 0.001
STEPS = 100
TORCH_RULES: dict[str, Callable[..., optim.Optimizer]] = {
    "gd": optim.SGD,
    "sgd": optim.SGD,
    "momentum": partial(optim.SGD, momentum=0.9),
    "nesterov": partial(optim.SGD, momentum=0.9, nesterov=True),
    "adagrad": optim.Adagrad,
    "rmsprop": optim.RMSprop,
    "adam": optim.Adam,
    "adamw": optim.AdamW,
    "amsgrad": partial(optim.Adam, amsgrad=True),
}
# With the defaults of the convention `pytorch`.
OPTAX_RULES: dict[str, Callable[..., optax.GradientTransformation]] = {
    "lion": partial(optax.lion, weight_decay=0.0),
    "lamb": partial(optax.lamb, eps=1e-8),
}


def descend(rule: str, options: dict[str, float], start: Tensor, gradients: Tensor) -> list[float]:
    if rule in OPTAX_RULES:
        transform = OPTAX_RULES[rule](LR, **options)
        values = jnp.asarray(start.numpy())
        state = transform.init(values)
        for row in gradients.numpy():
            updates, state = transform.update(jnp.asarray(row), state, values)
            values = values + updates
        return values.tolist()
    params = start.clone().requires_grad_()
    optimizer = TORCH_RULES[rule]([params], lr=LR, **options)
    for gradient in gradients:
        params.grad = gradient.clone()
        optimizer.step()
    return params.tolist()


if __name__ == "__main__":
    torch.manual_seed(0)
    scales = torch.tensor([0, 1e-8, 1e-6, 1e-4, 1e-2, 1, 1e3])
    # Only where gradients shrink does AMSGrad part from Adam.
    decay = 0.95 ** torch.arange(STEPS)[:, None]
    start, gradients = torch.randn(len(scales)), torch.randn(STEPS, len(scales)) * scales * decay
    variants: list[dict[str, float]] = [{}, {"weight_decay": 0.1}]
    runs = [
        {"rule": rule, "options": {"lr": LR} | options, "result": descend(rule, options, start, gradients)}
        for rule in [*TORCH_RULES, *OPTAX_RULES]
        for options in variants
    ]
    versions = {"torch": torch.__version__, "optax": optax.__version__}
    print(json.dumps(versions | {"params": start.tolist(), "gradients": gradients.tolist(), "runs": runs}))
