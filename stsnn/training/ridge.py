"""Ridge regression in closed form."""

import torch
from torch import Tensor

from stsnn.heads.linear import LinearHead


@torch.no_grad()
def fit_ridge(head: LinearHead, features: Tensor, labels: Tensor, alpha: float) -> None:
    """Set `head` to minimise squared error plus `alpha` times its squared weights.

    The bias is not penalised. `features` is (pairs, features) and `labels` is (pairs,).
    """
    features, labels = features.double(), labels.double()
    mean = features.mean(0)
    centred = features - mean
    penalty = alpha * torch.eye(features.size(1), dtype=torch.float64, device=features.device)
    weight = torch.linalg.solve(centred.T @ centred + penalty, centred.T @ labels)
    head.weight.copy_(weight)
    head.bias.copy_(labels.mean() - mean @ weight)
