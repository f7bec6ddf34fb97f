"""Why scores are divided by √d, and why the mask comes before the softmax, measured on seeded normal vectors."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..devices import CPU, seeded
from ..transformer.head import Head

DIVISORS = {"÷ 1": 0.0, "÷ √d": 0.5, "÷ d": 1.0}  # as powers of d
_QUERIES, _KEYS = 512, 32


@dataclass(frozen=True)
class Scaling:
    widths: list[int]
    variances: Tensor  # (divisors, widths), of the scores
    gradients: Tensor  # (divisors, widths): the median over queries of ‖∂weights/∂q‖


def scaling(device: torch.device) -> Scaling:
    widths = [2**power for power in range(1, 11)]
    variances, gradients = torch.empty(2, len(DIVISORS), len(widths), device=device)
    for column, d in enumerate(widths):
        q, k = torch.randn(_QUERIES + _KEYS, d, generator=seeded(d), device=CPU).to(device).split(_QUERIES)
        for row, power in enumerate(DIVISORS.values()):
            scores = q @ k.T / d**power
            w = scores.softmax(-1)
            jacobian = w.diag_embed() - w[:, :, None] * w[:, None, :]  # ∂w/∂scores, (queries, keys, keys)
            squared = ((jacobian @ (k @ k.T)) * jacobian).sum((1, 2))  # ‖J·K‖²
            variances[row, column], gradients[row, column] = (
                scores.var(),
                squared.clamp(min=0).sqrt().median() / d**power,
            )
    return Scaling(widths, variances, gradients)


def masking(head: Head, query: int) -> Tensor:
    """(2, keys): |∂‖output‖/∂score| for one query, masked before the softmax and after it."""
    assert head.v is not None
    rows, gradients = slice(query, query + 1), []
    shown = head.scores(rows)[0].isfinite()
    for scores in (head.scores(rows)[0], replace(head, mask=None).scores(rows)[0]):
        w = scores.softmax(-1)
        pull = shown * (head.v @ torch.nn.functional.normalize((w * shown) @ head.v, dim=0))  # ∂‖o‖/∂w
        gradients.append((w * (pull - w @ pull)).abs())
    return torch.stack(gradients)
