"""The same network in torch.nn's own functions, differentiated by autograd."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from ..checks import Check
from ..devices import precise
from ..result import relative_error
from .activations import Activation
from .layers import Network, loss_and_delta

_THEIRS: dict[str, Callable[[Tensor], Tensor]] = {
    "none": lambda z: z,
    "relu": functional.relu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "gelu": functional.gelu,
    "gelu-tanh": partial(functional.gelu, approximate="tanh"),
    "gelu-sigmoid": lambda z: functional.silu(1.702 * z) / 1.702,
    "swish": functional.silu,
    "sine": torch.sin,
}


def reference(activation: Activation, z: Tensor, alpha: Tensor | None) -> Tensor:
    if activation.name != "snake":
        return _THEIRS[activation.name](z)
    alpha = z.new_tensor(activation.alpha) if alpha is None else alpha
    alpha = alpha + 1e-30 * (alpha == 0)
    terms = [torch.sin(k * alpha * z) ** 2 / (k * alpha) for k in range(1, activation.frequencies + 1)]
    return z + torch.stack(terms).mean(0)


def gradient_check(network: Network, x: Tensor, targets: Tensor) -> Check:
    device = precise(x.device)
    network = network.mapped(lambda tensor: tensor.to(device).double())
    x, targets = x.to(device).double(), targets.to(device)
    targets = targets.double() if targets.is_floating_point() else targets
    forward = network.forward(x)
    ours = network.backward(forward, loss_and_delta(forward.sums[-1], targets)[1]).gradients
    with torch.enable_grad():
        copy, h = network.mapped(lambda tensor: tensor.clone().requires_grad_()), x
        for layer, (weight, bias) in enumerate(zip(copy.weights, copy.biases, strict=True)):
            h = functional.linear(reference(copy.activation, h, copy.alpha(layer - 1)) if layer else h, weight, bias)
        is_numbers = targets.is_floating_point()
        loss = functional.mse_loss(h[:, 0], targets) / 2 if is_numbers else functional.cross_entropy(h, targets)
        theirs = torch.autograd.grad(loss, copy.tensors)
    error = relative_error(*(torch.cat([part.flatten() for part in parts]) for parts in (ours, theirs)))
    method = f"Every gradient on {len(x)} held-out rows, against autograd through torch.nn's functions, in float64."
    return Check("matches autograd", method, error, 1e-6)
